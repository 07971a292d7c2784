"""From a file to the rows and columns that the analysis uses."""
