"""What the processes count. No label holds a key, a document or a caller's own words."""

from app.monitoring.tallies import Histogram, Level, Tally

REQUESTS = Tally("sortal_http_requests_total", "Requests answered.", ("method", "route", "status"))
REQUEST_SECONDS = Histogram(
    "sortal_http_request_duration_seconds",
    "Time from a request's headers to the end of its reply.",
    ("method", "route"),
    (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
PREDICTIONS = Tally(
    "sortal_predictions_total", "Inputs scored, by predicted class.", ("model", "version", "class")
)
CONFIDENCE = Histogram(
    "sortal_prediction_confidence",
    "The posterior of the predicted class.",
    ("model", "version"),
    (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99),
)
ABSTENTIONS = Tally(
    "sortal_abstentions_total", "Inputs below min_confidence.", ("model", "version")
)
CACHE_BYTES = Level("sortal_model_cache_bytes", "Memory held by loaded versions.")
CACHE_VERSIONS = Level("sortal_model_cache_versions", "Loaded versions, counted in each worker.")
MODEL_LOADS = Tally("sortal_model_loads_total", "Versions read from the database.", ("outcome",))
RESTARTS = Tally("sortal_process_restarts_total", "Processes restarted after dying.", ("role",))
