"""From a Results to pages, documents and plots."""
