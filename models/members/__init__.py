"""Fitted classifiers as they are stored and scored: linear ones, trees, and those on embeddings."""
