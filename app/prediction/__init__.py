"""From a request's inputs to posteriors."""
