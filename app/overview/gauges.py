"""Gauges that are read from the database at each scrape, and so are the same on every replica."""

from collections.abc import Iterable, Iterator, Sequence

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from app.failures import DATABASE_ERRORS
from app.overview.schemas import AliasedVersion, Jobs
from app.overview.service import Overview

ALIAS = ("model", "alias", "version")
SCORES = {
    "accuracy": "Held-out accuracy.",
    "macro_f1": "Held-out macro F1.",
    "log_loss": "Held-out log loss.",
}

Row = tuple[Sequence[object], float | None]


def collect(overview: Overview) -> Iterator[Metric]:
    try:
        state = overview.read()
    except DATABASE_ERRORS:
        state = None
    yield GaugeMetricFamily("sortal_database_up", "Whether the database answers.", bool(state))
    if state:
        yield from _jobs(state.jobs)
        yield from _aliases(state.aliases)


def _gauge(name: str, description: str, labels: Sequence[str], rows: Iterable[Row]) -> Metric:
    family = GaugeMetricFamily(f"sortal_{name}", description, labels=labels)
    for values, number in rows:
        if number is not None:
            family.add_metric([str(value) for value in values], number)
    return family


def _jobs(jobs: Jobs) -> Iterator[Metric]:
    counts = [([status], count) for status, count in jobs.counts.items()]
    yield _gauge("jobs", "Jobs that have not expired.", ["status"], counts)
    for name, description, number in (
        ("runners", "Job runners with a recent heartbeat.", jobs.runners),
        ("job_wait_seconds", "The age of the oldest queued job.", jobs.longest_wait_seconds),
        ("jobs_recently_failed", "Jobs that failed in the last hour.", jobs.failed_last_hour),
    ):
        yield _gauge(name, description, [], [([], number)])
    durations: list[Row] = [([each.kind, "mean"], each.mean_seconds) for each in jobs.durations]
    durations += [([each.kind, "max"], each.longest_seconds) for each in jobs.durations]
    description = "Of the jobs that succeeded in the last day."
    yield _gauge("job_duration_seconds", description, ["kind", "statistic"], durations)


def _aliases(aliases: list[AliasedVersion]) -> Iterator[Metric]:
    named = [((each.model, each.alias, each.version), each) for each in aliases]
    for score, description in SCORES.items():
        rows = [(labels, getattr(each.scores, score)) for labels, each in named]
        yield _gauge(f"validation_{score}", description, ALIAS, rows)
    for name, description in (
        ("live_accuracy", "Accuracy on the last 30 days' feedback."),
        ("feedback_rows", "Inputs in the last 30 days' feedback."),
    ):
        yield _gauge(name, description, ALIAS, [(at, getattr(each, name)) for at, each in named])
    # Of a table's columns only the furthest is given, since there may be thousands.
    drift: dict[tuple[object, ...], float] = {}
    for labels, each in named:
        for signal in each.signals if each.drift != "too_few" else ():
            series = *labels, signal.signal
            drift[series] = max(drift.get(series, 0), signal.score / signal.threshold)
    description = "A drift score over its threshold: above 1, it has drifted."
    yield _gauge("drift_ratio", description, (*ALIAS, "signal"), drift.items())
