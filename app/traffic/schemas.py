from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.traffic.periods import WindowName

DriftStatus = Literal["too_few", "stable", "drifted"]


class Volume(BaseModel):
    predictions: int = Field(description="Inputs that were answered, by any protocol.")
    abstentions: int
    warned: int = Field(description="Those with no known word, or with an unseen category.")
    mean_confidence: float | None
    unknown_words: float | None = Field(description="The share of terms that were unknown.")
    classes: dict[str, int] = Field(description="Predictions by class; none that has none.")
    versions: dict[int, int] = Field(description="Predictions by version.")


class Point(Volume):
    start: datetime


class Traffic(Volume):
    model: str
    window: WindowName
    step_seconds: int
    points: list[Point] = Field(description="One for every step, oldest first.")


class Bin(BaseModel):
    name: str
    reference: float = Field(description="Its share of the rows that validation saw.")
    current: float | None


class Signal(BaseModel):
    signal: Literal["classes", "confidence", "unknown_words", "column"]
    column: str | None
    score: float = Field(description="The difference that is left after allowing for chance.")
    threshold: float
    drifted: bool
    reference: float | None = Field(description="Of confidence and unknown words: the mean.")
    current: float | None
    bins: list[Bin] = Field(description="Of classes and columns: the distribution.")


class Drift(BaseModel):
    model: str
    version: int
    window: WindowName
    predictions: int
    status: DriftStatus = Field(description="too_few below 100 predictions.")
    signals: list[Signal]
