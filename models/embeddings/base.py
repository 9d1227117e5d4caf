"""What training and serving know of an encoder. Nothing here needs the extra."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from pydantic import Field

from models.arrays import Floats
from models.progress import Tick
from models.spec import Options
from models.table import Table


class Identity(Options):
    """Which encoder a version was trained with. The checksum decides; the rest helps to find it."""

    name: str = Field(max_length=200)
    revision: str | None = Field(pattern="^[0-9a-f]{40}$")  # None for a folder
    checksum: str = Field(pattern="^[0-9a-f]{64}$")
    dimensions: int = Field(ge=1, le=1 << 16)
    max_tokens: int = Field(ge=1)


class Encoder(Protocol):
    identity: Identity
    nbytes: int
    threads: int

    def embed(self, texts: Sequence[str], tick: Tick | None = None) -> Floats:
        """float32 (texts, dimensions). An empty text has no embedding, and its row is zero."""

    def truncates(self, text: str) -> bool:
        """Whether the text fills all the tokens that are read."""


def texts_of(table: Table) -> list[str]:
    """Row after row, so that their vectors, reshaped, are each row's text columns side by side."""
    columns = [table.values[column.name] for column in table.columns if column.kind == "text"]
    return [text for row in zip(*columns, strict=True) for text in row]


def vectors_of(table: Table, encoder: Encoder) -> Floats:
    if table.vectors is not None:
        return table.vectors
    return by_row(encoder.embed(texts_of(table)), table)


def by_row(vectors: Floats, table: Table) -> Floats:
    columns = sum(column.kind == "text" for column in table.columns)
    return np.reshape(vectors, (table.size, columns, vectors.shape[1]))
