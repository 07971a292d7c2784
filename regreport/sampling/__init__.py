"""Units, folds, and the moments that samples of them reduce to."""
