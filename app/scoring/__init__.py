"""Scoring a whole file or corpus, as a job."""
