"""The frames that a scoring job reads, whether from a file or from a corpus."""

import io
from collections.abc import Collection, Sequence

import polars as pl

from app.corpora.names import quote, require, split
from app.errors import Invalid

# Beside ROW: the model's columns and the repeated ones, by position, and perhaps these two.
GROUP, FAULT = "group", "fault"
MOST_GROUP_SHARES = 20_000


def input_key(position: int) -> str:
    return f"input{position}"


def repeated_key(position: int) -> str:
    return f"repeated{position}"


def find_repeated(asked: Sequence[str], names: Collection[str]) -> list[str]:
    return list(dict.fromkeys(require(name, names, "columns") for name in split(asked, names)))


def check_groups(groups: int, classes: int, column: str) -> None:
    if groups * classes > MOST_GROUP_SHARES:
        raise Invalid(
            "too_many_groups",
            f"The group_column {quote(column)} has more than {MOST_GROUP_SHARES // classes:,} "
            f"values, the limit for {classes:,} classes. Choose a coarser column.",
        )


def encoded(frame: pl.DataFrame) -> io.BytesIO:
    file = io.BytesIO()
    frame.write_parquet(file, compression="zstd", compression_level=1, statistics=False)
    file.seek(0)
    return file


def numbered(stem: str, blob_ids: Sequence[str]) -> dict[str, str]:
    """For a job's `files`."""
    return {f"{stem}-{position:06}": blob_id for position, blob_id in enumerate(blob_ids)}


def in_order(stem: str, files: dict[str, str]) -> list[str]:
    return [files[name] for name in sorted(files) if name.startswith(f"{stem}-")]
