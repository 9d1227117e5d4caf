from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, WithJsonSchema

from app.schemas import RequestBody

# Checked as it is bound to the model's columns, where the message can say more.
Input = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}]})]
Id = str | StrictInt


class PredictRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"inputs": ["I was charged twice this month"]}]}
    )

    inputs: list[Input] = Field(
        min_length=1,
        description="A string stands for the model's only text column; objects bind by name.",
    )
    version: StrictInt | Annotated[str, Field(max_length=100)] | None = Field(
        None, description="A number or an alias. By default, production."
    )
    top_k: StrictInt | None = Field(None, ge=1, description="Only this many classes, best first.")
    ids: list[Id] | None = Field(None, description="One for each input, echoed in the reply.")
    format: Literal["objects", "arrays"] = "objects"
    explain: bool = Field(False, description="Add each word's or column's contribution.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="Below it, abstain.")
    coverage: float | None = Field(
        None, gt=0, lt=1, description="Add a set of classes that holds the true one this often."
    )


class Prediction(BaseModel):
    label: str | None = Field(description="Null only when abstaining.")
    confidence: float
    probabilities: dict[str, float]
    id: Id | None = None
    warnings: list[str] | None = None
    abstained: bool | None = None
    classes: list[str] | None = Field(None, description="The set for `coverage`, best first.")
    explanation: dict[str, Any] | None = None


class ObjectsReply(BaseModel):
    model: str
    version: int
    predictions: list[Prediction]


class ArraysReply(BaseModel):
    model: str
    version: int
    classes: list[str]
    labels: list[str | None]
    probabilities: list[list[float]] = Field(
        description="In the order of `classes` or, with top_k, of the row's `top_classes`."
    )
    top_classes: list[list[str]] | None = None
    ids: list[Id] | None = None
    warnings: dict[str, list[str]] | None = Field(None, description="By position in `inputs`.")
    abstained: list[bool] | None = None
    class_sets: list[list[str]] | None = None
    explanations: list[dict[str, Any]] | None = None
