from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.prediction.schemas import Input
from app.registry.schemas import ConfusionMatrix
from app.schemas import Name, Page, RequestBody, VersionNumber

ByClass = dict[str, float]
Interval = Annotated[list[float], Field(description="The ends of a 95% interval.")]
RandomSample = Annotated[
    bool,
    Field(description="The training rows and these were drawn alike, so shares are more precise."),
]
Curves = dict[str, dict[str, list[float]] | None]


class OnCorpus(RequestBody):
    corpus: Name | None = None
    corpus_version: VersionNumber | None = Field(None, description="By default, the latest.")

    @model_validator(mode="after")
    def _version_of_what(self) -> Self:
        if self.corpus is None and self.corpus_version is not None:
            raise ValueError("corpus_version needs corpus")
        return self


class EvaluationRequest(OnCorpus):
    model_config = ConfigDict(json_schema_extra={"examples": [{"corpus": "example"}]})

    corpus: Name
    curves: bool = Field(False, description="Add each class's ROC and precision-recall curves.")


class ComparisonRequest(OnCorpus):
    model_config = ConfigDict(json_schema_extra={"examples": [{"versions": [1, 2]}]})

    versions: tuple[VersionNumber | Name, VersionNumber | Name] = Field(
        description="Numbers or aliases."
    )


class ImportanceRequest(OnCorpus):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    repeats: int = Field(5, ge=2, le=100)


class SharesRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"inputs": ["I was charged twice", "I cannot sign in"]}]}
    )

    inputs: list[Input] = Field(min_length=1)
    version: VersionNumber | Name = "production"
    random_sample: RandomSample = False


class Headline(BaseModel):
    rows: int
    accuracy: float
    macro_f1: float
    log_loss: float


class Evaluation(Headline):
    """With every held-out figure of a version's metrics."""

    model_config = ConfigDict(extra="allow")

    corpus: str
    corpus_version: int
    confusion_matrix: ConfusionMatrix
    trained_rows: int = Field(description="Training rows, or copies of them.")
    unseen: Headline | None = Field(description="The figures without those.")
    curves: Curves | None
    warnings: list[str]


class Compared(Headline):
    version: int


class Change(BaseModel):
    estimate: float
    interval: Interval | None


class Difference(BaseModel):
    """The second version's figure minus the first's."""

    accuracy: Change
    log_loss: Change
    only_first_right: int
    only_second_right: int


class Comparison(BaseModel):
    corpus: str | None
    rows: int
    versions: list[Compared]
    difference: Difference
    better: int | None = Field(description="The better version, if that is clear.")


class HeldOutRow(BaseModel):
    row: int
    fold: int
    label: str
    confidence: float
    values: dict[str, Any] | None = Field(description="Null once the row is erased or replaced.")
    current_label: str | None = Field(description="In the corpus's newest version.")


class HeldOutPrediction(HeldOutRow):
    predicted: str
    probabilities: ByClass


class LabelError(HeldOutRow):
    suggested: str
    label_probability: float


class Share(BaseModel):
    share: float
    interval: Interval
    predicted_share: float = Field(description="By counting predicted labels, uncorrected.")


class Shares(BaseModel):
    model: str
    version: int
    rows: int
    shares: dict[str, Share]


class Influence(BaseModel):
    column: str
    term: str | None
    level: str | None
    direction: Literal["for", "against"] | None = Field(
        description="What the term, the level or a larger number does for the class."
    )
    influence: float = Field(description="As a share of the class's largest.")


class Influences(BaseModel):
    classes: dict[str, list[Influence]]


class Coefficients(Page[dict[str, Any]]):
    intercept: ByClass


class Likelihoods(Page[dict[str, Any]]):
    priors: ByClass


class IceCurve(BaseModel):
    row: int
    probabilities: dict[str, list[float]]


class Dependence(BaseModel):
    column: str
    grid: list[float] | list[str]
    rows: int
    average: dict[str, list[float]]
    ice: list[IceCurve]
