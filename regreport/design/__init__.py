"""From columns to terms and the design matrix."""
