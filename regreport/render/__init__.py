"""From a Report to pages, documents and plots."""
