"""The API's replies. They are plain dictionaries, so a newer server's fields come through too."""

from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

Item = TypeVar("Item")
Json = dict[str, Any]


class Page(TypedDict, Generic[Item]):
    items: list[Item]
    total: int
    limit: int
    offset: int


class Column(TypedDict):
    name: str
    kind: Literal["text", "category", "number", "ignored"]


class CorpusColumn(Column):
    missing: int
    reason: str | None


class Row(TypedDict):
    row: int
    label: str | None
    values: dict[str, str | float | None]


class Corpus(TypedDict):
    name: str
    version: int
    change: str
    created_at: str
    rows: int
    unlabelled_rows: int
    label_column: str
    id_column: str | None
    classes: dict[str, int]
    columns: list[CorpusColumn]
    reading: Json
    warnings: list[str]


class Upload(Corpus):
    dry_run: bool
    added_rows: int
    replaced_rows: int
    preview: list[Row]


class Job(TypedDict):
    id: str
    kind: str
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float
    stage: str
    model: str
    version: int | None
    corpus: str | None
    corpus_version: int | None
    error: str | None
    error_code: str | None
    warnings: list[str]
    spec: Json
    result: Json
    created_at: str
    finished_at: str | None


class Scores(TypedDict):
    method: str | None
    accuracy: float | None
    macro_f1: float | None
    log_loss: float | None
    baseline_accuracy: float | None


class ConfusionMatrix(TypedDict):
    classes: list[str]
    counts: list[list[int]]


class Metrics(Scores):
    misclassification_rate: float | None
    brier: float | None
    ece: float | None
    roc_auc: float | None
    training_accuracy: float | None
    per_class: dict[str, Json] | None
    per_fold: Any
    tuning: Any
    confusion_matrix: ConfusionMatrix | None


class Version(TypedDict):
    model: str
    version: int
    algorithm: str
    corpus: str | None
    corpus_version: int | None
    scores: Scores
    warnings: list[str]
    size_bytes: int
    created_at: str


class VersionDetail(Version):
    classes: list[str]
    columns: list[Column]
    spec: Json
    settings: Json


class Model(TypedDict):
    name: str
    aliases: dict[str, int]
    versions: list[Version]


class ModelSummary(TypedDict):
    name: str
    aliases: dict[str, int]
    version_count: int
    latest_version: int
    updated_at: str
    production: Version


class Move(TypedDict):
    model: str
    alias: str
    action: Literal["set", "rollback", "remove"]
    version: int | None
    previous_version: int | None
    at: str
    actor: str


class Prediction(TypedDict):
    label: str | None
    confidence: float
    probabilities: dict[str, float]
    id: NotRequired[str | int]
    warnings: NotRequired[list[str]]
    abstained: NotRequired[bool]
    classes: NotRequired[list[str]]
    explanation: NotRequired[Json]


class Predictions(TypedDict):
    model: str
    version: int | None  # None only when there were no inputs
    predictions: list[Prediction]


class Receipt(TypedDict):
    model: str
    version: int
    rows: int
    correct: int
    ids: list[int]
    warnings: list[str]


class Key(TypedDict):
    id: str
    name: str
    scopes: list[str]
    created_at: str
    revoked_at: str | None


class NewKey(Key):
    key: str
