"""Training a model again, and promoting the result only if it is better."""
