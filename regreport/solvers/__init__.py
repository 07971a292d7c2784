"""What a fit minimises, for a batch of samples at once."""
