"""What the corpus routes take and give."""

import codecs
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from fastapi import Path, Query
from pydantic import BaseModel, BeforeValidator, Field, field_validator

from app.corpora.tables import CorpusVersion
from app.corpora.values import to_cell
from app.schemas import Name, RequestBody

ColumnKind = Literal["text", "category", "number", "ignored"]
Holds = Literal["numbers", "dates", "ambiguous_dates", "words", "nothing"]
Format = Literal["delimited", "json", "json_lines", "fasttext"]

STATED = "the request said so"
DELIMITER_NAMES = {
    "tab": "\t",
    r"\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "bar": "|",
    "space": " ",
}


def _typed(value: object) -> str:
    cell = to_cell(value).strip()
    cell.encode()  # refuses half of a surrogate pair
    return cell


# JSON's `true` and `1` are taken as they would be from a file.
Cell = Annotated[str, BeforeValidator(_typed, json_schema_input_type=str | float | bool)]
CorpusName = Annotated[str, Path(examples=["tickets"])]
VersionQuery = Annotated[int | None, Query(description="By default, the latest.")]
RowNumber = Annotated[int, Field(ge=1, lt=2**62)]


class ColumnOptions(RequestBody):
    label_column: str | None = Field(None, description="By default, the one that is obvious.")
    text_columns: list[str] = Field([], description="By default, those that hold sentences.")
    id_column: str | None = Field(None, description="Rows replace earlier ones with the same id.")
    kinds: dict[str, ColumnKind] = Field({}, description="A kind for each column that needs one.")
    missing_values: list[Cell] = Field([], description="More ways to say missing, such as NA.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is in February.")
    dry_run: bool = Field(False, description="Say how the rows would be read, and store nothing.")


class ReadOptions(ColumnOptions):
    format: Format | None = Field(None, description="Of a text file; by default, by its content.")
    delimiter: str | None = Field(None, description="One character, or `tab`.")
    quotes: bool | None = Field(None, description="False if quotes are ordinary characters.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    skip_rows: int | None = Field(None, ge=0, le=10_000, description="Rows above the table.")
    encoding: str | None = Field(None, description="Needed unless UTF-8, UTF-16 or Windows-1252.")
    sheet: str | None = Field(None, description="A workbook's sheet: its name, or number from 1.")

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        delimiter = given and DELIMITER_NAMES.get(given.lower(), given)
        if delimiter and (len(delimiter) > 1 or delimiter.isalnum() or delimiter in "\0\r\n"):
            raise ValueError("give one punctuation mark, or tab")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str | None) -> str | None:
        try:
            "a".encode(given or "utf-8")
        except LookupError:
            raise ValueError("name a text encoding, such as windows-1251 or gb18030") from None
        if given and codecs.lookup(given).name in ("idna", "punycode", "utf-7", "unicode-escape"):
            raise ValueError("save the file as UTF-8 instead")
        return given


class Named(RequestBody):
    name: Name


class NewCorpus(ReadOptions, Named):
    pass


class Reading(BaseModel):
    """How a file was read. The option of the same name overrides each decision."""

    format: Format | Literal["xlsx", "parquet", "folders"] | None = None
    compression: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    missing_values: list[str] = []
    left_out: dict[str, int] = Field({}, description="Rows that were not stored, by reason.")


class CorpusColumn(BaseModel):
    name: str
    kind: ColumnKind
    missing: int = Field(0, description="Rows with no value.")
    holds: Holds = Field(description="What the cells are, whatever the kind.")
    reason: str | None = Field(None, description="Why it has this kind, where that is not plain.")
    overridden: bool = Field(False, description="Whether a request chose the kind.")
    keeps_na: bool = Field(False, description="Whether `NA` is a category here, not a gap.")


class Row(BaseModel):
    row: int = Field(description="The same in every version, and never given to another row.")
    label: str | None
    values: dict[str, str | float | None]


class CorpusReply(BaseModel):
    name: str
    version: int
    change: str = Field(description="upload, append, replace, restore, labels, classes or columns.")
    created_at: datetime
    rows: int = Field(description="Labelled rows.")
    unlabelled_rows: int
    label_column: str
    id_column: str | None
    classes: dict[str, int]
    columns: list[CorpusColumn] = Field(description="Every column but the label.")
    reading: Reading = Field(description="Of the latest file.")
    warnings: list[str]

    @classmethod
    def of(cls, version: CorpusVersion, name: str | None = None, **more: Any) -> Self:
        own = {"name": name or version.corpus.name, "version": version.number} | more
        return cls(**own, **{f: getattr(version, f) for f in cls.model_fields if f not in own})


class UploadReply(CorpusReply):
    dry_run: bool
    added_rows: int
    replaced_rows: int = Field(description="Rows that the corpus had: by id, or unchanged.")
    preview: list[Row] = Field(description="In a dry run, the first rows.")


class KindChanges(RequestBody):
    kinds: dict[str, ColumnKind] = Field(min_length=1, examples=[{"text": "text"}])


class ClassChanges(RequestBody):
    rename: dict[str, Cell | None] = Field(
        min_length=1,
        description="New names by old. An existing name merges; null leaves the rows unlabelled.",
        examples=[{"billing": "payments"}],
    )


class Correction(RequestBody):
    row: RowNumber
    label: Cell | None


class LabelChanges(RequestBody):
    labels: list[Correction] = Field(min_length=1, examples=[[{"row": 1, "label": "delivery"}]])
