"""Fitted classifiers as they are stored and scored: linear ones and trees."""
