"""From a dataset and a request to a model: planning, tuning, fitting and reporting."""
