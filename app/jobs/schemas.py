from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from app.schemas import Name, Reply, VersionNumber
from models.spec import TrainingSpec

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class TrainingRequest(TrainingSpec):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"corpus": "example", "model": "example"}]}
    )

    corpus: Name
    model: Name
    corpus_version: VersionNumber | None = Field(None, description="By default, the latest.")


class JobReply(Reply):
    id: str
    kind: str
    status: Status
    progress: float = Field(description="From 0 to 1.")
    stage: str
    model: str
    version: int | None = Field(description="The version that a training job made.")
    corpus: str | None
    corpus_version: int | None
    error: str | None = Field(description="Why the job failed, and the way out.")
    error_code: str | None
    warnings: list[str]
    attempts: int
    spec: dict[str, Any] = Field(description="What was asked for.")
    result: dict[str, Any]
    created_at: datetime
    created_by: str
    started_at: datetime | None
    finished_at: datetime | None
