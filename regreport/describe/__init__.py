"""Summaries of columns that need no model."""
