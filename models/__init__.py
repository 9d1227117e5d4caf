"""The learning code. It knows nothing of HTTP, SQL or the app."""
