"""Reports inside documentation sites."""
