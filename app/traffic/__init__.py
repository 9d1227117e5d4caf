"""What each version has been asked over time, and whether that has drifted."""
