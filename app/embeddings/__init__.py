"""Pretrained sentence embeddings: the allowed encoders, and the vectors that are kept."""
