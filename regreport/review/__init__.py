"""Work on saved reports: predict and diff."""
