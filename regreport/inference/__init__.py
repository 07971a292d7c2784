"""Coefficient tables, tests and effects of the model that is shown."""
