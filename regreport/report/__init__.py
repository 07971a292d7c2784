"""The records of a report, their JSON and its migrations."""
