"""The candidates. Each searches, scales and tunes inside its `fit`, on every fold at once."""
