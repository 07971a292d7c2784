"""Frozen records of plain values. Together they are the JSON of a report."""
