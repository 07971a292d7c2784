"""The Jinja2 templates and style sheets that hold every sentence of a report."""
