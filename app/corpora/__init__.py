"""Labelled data: reading files, storing rows and serving them to jobs."""
