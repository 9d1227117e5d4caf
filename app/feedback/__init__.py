"""Inputs with their true labels: for live accuracy, and for the next training."""
