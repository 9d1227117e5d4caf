"""The replies of the profile routes."""

from pydantic import BaseModel, Field

from models.table import Kind


class ClassShare(BaseModel):
    label: str
    rows: int
    share: float


class Word(BaseModel):
    word: str
    rows: int = Field(description="The class's documents that hold it.")
    score: float = Field(description="The z-score of its log odds against the other classes.")


class Distribution(BaseModel):
    """Of a column, by class. For text, it is of the length in characters."""

    name: str
    kind: Kind
    dated: bool = Field(description="Whether the numbers are days since 1970.")
    distinct: int
    missing: dict[str, int]
    levels: list[str] | None = Field(None, description="The commonest; a last count is the rest.")
    edges: list[float] | None = Field(
        None, description="Of the bins. The end ones hold any values beyond."
    )
    counts: dict[str, list[int]] = Field(description="Rows in each level or bin.")
    summary: dict[str, dict[str, float]] | None = Field(None, description="Quartiles and mean.")
    top_words: dict[str, list[Word]] | None = None


class RepeatedText(BaseModel):
    text: str
    count: int
    rows: list[int]
    labels: list[str]


class Duplicates(BaseModel):
    texts: int = Field(description="Texts that occur more than once.")
    copies: int = Field(description="Rows that repeat an earlier one's text.")
    conflicting: int = Field(description="Repeated texts whose copies have different labels.")
    examples: list[RepeatedText]


class Profile(BaseModel):
    name: str
    version: int
    rows: int
    profiled_rows: int = Field(description="Fewer than rows if all but classes is from a sample.")
    classes: list[ClassShare]
    columns: list[Distribution]
    duplicates: Duplicates
    likely_ids: list[str]
    giveaways: list[str] = Field(description="Columns that alone all but settle the label.")


class Point(BaseModel):
    row: int
    label: str
    x: float | str
    y: float | str


class Scatter(BaseModel):
    x: str
    y: str
    points: list[Point]
