"""The service's processes: starting them, their scratch folder, and how they wake each other."""
