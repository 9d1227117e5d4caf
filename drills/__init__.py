"""Drills: what the service does under faults and over time, measured on real processes."""
