"""Folds, tuning, calibration and metrics."""
