"""The one path from a table's values to the numbers that classifiers see."""
