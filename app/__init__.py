"""The HTTP service: one folder a feature."""
