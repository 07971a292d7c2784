"""Folds, validation, stability, the noise test and the recommendation."""
