"""The candidates that find curves, steps, seasons and pairs: a compact one and a flexible one."""
