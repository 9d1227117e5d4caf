from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from app.corpora.schemas import ReadOptions
from app.insight.schemas import RandomSample
from app.schemas import Name, RequestBody, VersionNumber

ResultFormat = Literal["csv", "jsonl", "parquet"]
# The reader's options that are about making a corpus.
NOT_FOR_SCORING = {"label_column", "id_column", "kinds", "dry_run"}


class ScoringOptions(RequestBody):
    version: VersionNumber | Name = Field("production", description="A number or an alias.")
    columns: list[str] | None = Field(
        None, description="The input's columns to repeat: by default a file's all, a corpus's id."
    )
    probabilities: bool = Field(True, description="A column for each class.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="Below it, no label.")
    group_column: str | None = Field(None, description="Also give class shares by its values.")
    random_sample: RandomSample = False


class FileScoring(ReadOptions, ScoringOptions):
    @model_validator(mode="after")
    def _about_scoring(self) -> Self:
        if unfit := sorted(self.model_fields_set & NOT_FOR_SCORING):
            raise ValueError(f"leave out {', '.join(unfit)}, which only a corpus can have")
        return self


class CorpusScoring(ScoringOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"corpus": "example", "rows": "all"}]}
    )

    corpus: Name
    corpus_version: VersionNumber | None = Field(None, description="By default, the latest.")
    rows: Literal["unlabelled", "all"] = "unlabelled"
