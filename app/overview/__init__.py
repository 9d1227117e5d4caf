"""The state of the whole service, for dashboards: as JSON, and as gauges."""
