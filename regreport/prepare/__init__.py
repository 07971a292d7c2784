"""From typed columns to the Dataset: roles, rows, gaps and structure, each with its ledger line."""
