"""Moving a version from one server to another, as one file."""
