"""What a model has learned, and why it answered as it did."""
