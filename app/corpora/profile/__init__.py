"""A corpus's profile, for a look at it before training."""
