"""Gauges that are read from the database at each scrape, and so are the same on every replica."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db import Database, now
from app.failures import DATABASE_ERRORS
from app.jobs.schemas import Status
from app.jobs.tables import Heartbeat, Job


def collect(database: Database) -> Iterator[Metric]:
    try:
        with database.read() as session:
            gauges = list(_jobs(session))
    except DATABASE_ERRORS:
        gauges = []
    yield GaugeMetricFamily("sortal_database_up", "Whether the database answers.", bool(gauges))
    yield from gauges


def _jobs(session: Session) -> Iterator[Metric]:
    counts = dict(session.execute(select(Job.status, func.count()).group_by(Job.status)).all())
    jobs = GaugeMetricFamily("sortal_jobs", "Jobs that have not expired.", labels=["status"])
    for status in get_args(Status):
        jobs.add_metric([status], counts.get(status, 0))
    yield jobs
    runners = session.scalar(select(func.count()).where(Heartbeat.expires_at > now()))
    yield GaugeMetricFamily("sortal_runners", "Job runners with a recent heartbeat.", runners)
