"""Score new rows with a saved model."""
