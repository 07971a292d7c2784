"""Stepwise and best-subset searches, each run on a batch of samples at once."""
