"""Held-out errors, the noise test, stability and the recommendation."""
