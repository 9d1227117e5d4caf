"""What every request passes through: its key, its limits, its record and its metrics."""
