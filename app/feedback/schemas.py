from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.corpora.schemas import Cell
from app.prediction.schemas import Input
from app.schemas import Name, Reply, RequestBody, VersionNumber
from app.traffic.periods import WindowName

MOST_INPUTS = 10_000


class FeedbackRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"inputs": ["I was charged twice"], "labels": ["billing"]}]}
    )

    inputs: list[Input] = Field(min_length=1, max_length=MOST_INPUTS, description="As to predict.")
    labels: list[Annotated[Cell, Field(min_length=1)]] = Field(description="One for each input.")
    version: VersionNumber | Name | None = Field(None, description="By default, production.")

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.labels) != len(self.inputs):
            raise ValueError(f"send one label for each of the {len(self.inputs):,} inputs")
        return self


class Receipt(BaseModel):
    model: str
    version: int = Field(description="The version that was judged.")
    rows: int
    correct: int
    ids: list[int]
    warnings: list[str]


class Item(Reply):
    id: int
    version: int
    created_at: datetime
    label: str
    predicted: str
    confidence: float
    input: dict[str, Any] | None = Field(description="Null once it has moved to a corpus.")
    corpus: str | None


class VersionAccuracy(BaseModel):
    version: int
    rows: int
    accuracy: float
    interval: list[float] = Field(description="95%, for the accuracy.")
    log_loss: float
    mean_confidence: float
    validation_accuracy: float | None


class LiveAccuracy(BaseModel):
    model: str
    window: WindowName | None
    pending: int = Field(description="Inputs that no corpus has yet.")
    versions: list[VersionAccuracy] = Field(description="Those with feedback, oldest first.")


class AppendRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    corpus: Name | None = Field(None, description="By default, production's.")
