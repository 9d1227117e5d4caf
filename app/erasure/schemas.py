from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.corpora.schemas import Cell, RowNumber
from app.schemas import RequestBody


class Erasure(RequestBody):
    """Give `rows`, or `ids`, or `column` and `values`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [3]}]})

    rows: list[RowNumber] = Field([], description="Row numbers.")
    ids: list[Cell] = Field([], description="Values of the corpus's id_column.")
    column: str | None = None
    values: list[Cell] = Field([], description="Rows with any of these in `column` go.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        ways = sum(map(bool, (self.rows, self.ids, self.values)))
        if ways != 1 or bool(self.values) != (self.column is not None):
            raise ValueError("give rows, or ids, or column and values")
        return self


class TrainedVersion(BaseModel):
    model: str
    version: int


class ErasureReply(BaseModel):
    erased_rows: int
    versions: list[int] = Field(description="The corpus versions that held them.")
    models: list[TrainedVersion] = Field(description="These learned from the rows: retrain them.")
