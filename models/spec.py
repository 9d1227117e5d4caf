"""What a training job may ask for."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from models.catalog import Algorithm

Weighting = Literal["count", "binary", "tfidf"]
ValidationMethod = Literal["cv", "holdout", "oob", "none"]
Metric = Literal["log_loss", "accuracy", "macro_f1"]


def _in_order(sizes: tuple[int, int]) -> tuple[int, int]:
    if sizes[0] > sizes[1]:
        raise ValueError("give the shortest size first, as in [1, 2]")
    return sizes


GramSize = Annotated[int, Field(ge=1, le=8)]
GramSizes = Annotated[tuple[GramSize, GramSize], AfterValidator(_in_order)]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class TextSpec(Options):
    word_ngrams: GramSizes | None = (1, 2)
    char_ngrams: GramSizes | None = None
    min_df: int = Field(2, ge=1, le=10**9, description="Keep terms found in this many documents.")
    max_features: int | None = Field(None, ge=1, le=10**9, description="Keep the commonest terms.")
    weighting: Weighting | None = Field(None, description="By default, what suits the algorithm.")
    stop_words: str | list[str] | None = Field(None, description="A language, or the words.")
    stem: str | bool | None = Field(None, description="A language, for its Snowball stemmer.")
    embeddings: bool | Annotated[str, Field(min_length=1, max_length=200)] | None = Field(
        None, description="Add pretrained sentence embeddings: true, or an allowed encoder's name."
    )


class ValidationSpec(Options):
    method: ValidationMethod | None = Field(
        None, description="By default oob for a forest, otherwise cv."
    )
    folds: int = Field(10, ge=2, le=100)
    seed: int = Field(0, ge=0, lt=2**32)
    test_fraction: float = Field(0.2, gt=0, lt=1)
    group_column: str | None = Field(None, description="Rows that share a value share a fold.")
    time_column: str | None = Field(None, description="Train on earlier rows, test on later ones.")
    metric: Metric | None = Field(None, description="By default, what suits the algorithm.")
    rule: Literal["best", "one_se"] = "best"
    learning_curve: bool = Field(False, description="Also train on growing shares of the rows.")


class TrainingSpec(Options):
    """Whether a field was sent matters, so store it with `model_dump(exclude_unset=True)`."""

    algorithm: Algorithm = "auto"
    columns: list[str] | None = Field(None, min_length=1, description="By default, all usable.")
    params: dict[str, Any] = Field({}, description="A value fixes a setting; a list is a grid.")
    text: TextSpec = TextSpec()
    validation: ValidationSpec = ValidationSpec()
    calibration: Literal["auto", "none"] = "auto"
    class_weight: (
        Literal["balanced"] | dict[str, Annotated[float, Field(ge=1e-6, le=1e6)]] | None
    ) = None
