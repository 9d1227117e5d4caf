from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.schemas import Reply, RequestBody, VersionNumber
from models.table import Kind

AliasName = Annotated[
    str,
    Field(
        pattern=r"^[A-Za-z][A-Za-z0-9._-]*$",
        max_length=100,
        description="Starts with a letter, so that it cannot be taken for a version's number.",
    ),
]


class Scores(BaseModel):
    """Held-out figures. Each is null where it is undefined."""

    method: str | None = None
    accuracy: float | None = None
    macro_f1: float | None = None
    log_loss: float | None = None
    baseline_accuracy: float | None = None


class ConfusionMatrix(BaseModel):
    classes: list[str]
    counts: list[list[int]] = Field(description="Rows are true classes.")


class Metrics(Scores):
    model_config = ConfigDict(extra="allow")

    misclassification_rate: float | None
    brier: float | None
    ece: float | None
    roc_auc: float | None
    training_accuracy: float | None
    per_class: Any
    per_fold: Any
    tuning: Any
    confusion_matrix: ConfusionMatrix | None


class VersionSummary(Reply):
    model: str
    version: int = Field(validation_alias="number")
    algorithm: str
    corpus: str | None
    corpus_version: int | None
    job_id: str | None
    seed: int
    scores: Scores
    warnings: list[str]
    size_bytes: int
    created_at: datetime
    created_by: str


class InputColumn(BaseModel):
    name: str
    kind: Kind


class VersionDetail(VersionSummary):
    classes: list[str]
    columns: list[InputColumn]
    spec: dict[str, Any] = Field(description="What the job asked for.")
    settings: dict[str, Any] = Field(description="What was used, tuned values included.")
    format: int = Field(description="The version of the stored model's format.")


class ModelSummary(BaseModel):
    name: str
    aliases: dict[str, int]
    version_count: int
    latest_version: int
    updated_at: datetime
    production: VersionSummary


class ModelDetail(BaseModel):
    name: str
    aliases: dict[str, int]
    versions: list[VersionSummary] = Field(description="Oldest first.")


class Forcible(RequestBody):
    force: bool = Field(False, description="Even if the version needs new inputs or drops a class.")


class AliasRequest(Forcible):
    model_config = ConfigDict(json_schema_extra={"examples": [{"version": 1}]})

    version: Annotated[VersionNumber, Field(strict=True)] | AliasName = Field(
        description="A number, or another alias."
    )


class Move(Reply):
    model: str
    alias: str
    action: Literal["set", "rollback", "remove"]
    version: int | None
    previous_version: int | None
    at: datetime
    actor: str
