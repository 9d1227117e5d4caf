"""Erasing rows from a corpus, and from what other features have made of them."""
