from datetime import datetime

from pydantic import BaseModel, Field

from app.jobs.schemas import Status
from app.registry.schemas import Scores
from app.traffic.schemas import DriftStatus, Signal


class Durations(BaseModel):
    kind: str
    jobs: int
    mean_seconds: float
    longest_seconds: float


class Jobs(BaseModel):
    counts: dict[Status, int] = Field(description="Of those that have not expired.")
    runners: int
    longest_wait_seconds: float = Field(description="Of a job that is queued now.")
    failed_last_hour: int
    durations: list[Durations] = Field(description="Of those that succeeded in the last day.")


class AliasedVersion(BaseModel):
    model: str
    alias: str
    version: int
    scores: Scores = Field(description="From validation.")
    predictions_last_hour: int
    predictions_last_day: int
    drift: DriftStatus
    drifted: list[str] = Field(description="The signals and columns that have.")
    signals: list[Signal] = Field(exclude=True)
    feedback_rows: int = Field(description="In the last 30 days.")
    live_accuracy: float | None


class State(BaseModel):
    """What the database says, and so the same from every replica."""

    at: datetime
    corpora: int
    models: int
    versions: int
    jobs: Jobs
    aliases: list[AliasedVersion] = Field(description="By model, then by alias.")


class Requests(BaseModel):
    total: int
    client_errors: int
    server_errors: int
    mean_seconds: float | None


class RouteRequests(Requests):
    method: str
    route: str
    p50_seconds: float = Field(description="The histogram's first bound above the median.")
    p99_seconds: float


class ThisServer(BaseModel):
    """Summed over its workers, since it started."""

    predictions: int
    abstentions: int
    cache_bytes: int
    cache_versions: int
    restarts: int
    requests: Requests
    routes: list[RouteRequests]


class Summary(State):
    server: ThisServer
