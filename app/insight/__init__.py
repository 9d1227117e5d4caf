"""Looking inside a version, and assessing it on other rows."""
