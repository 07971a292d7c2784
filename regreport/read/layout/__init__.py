"""Where in a sheet the records are."""
