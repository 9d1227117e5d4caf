"""Rows that must not be told apart: copies of a document, and members of a group."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import orjson

from models.arrays import Integers
from models.features.tokens import normalise
from models.table import Dataset, Table

NO_TEXT = 0


def fingerprints(table: Table) -> Integers:
    """A hash of each row's text, or NO_TEXT. Stored with a version, so it must never change."""
    columns = [table.values[column.name] for column in table.columns if column.kind == "text"]
    if not columns:
        return np.full(table.size, NO_TEXT, np.uint64)
    texts = ([normalise(text).strip() for text in row] for row in zip(*columns, strict=True))
    return _hashes("\0".join(row) if any(row) else "" for row in texts)


def row_fingerprints(dataset: Dataset, of_text: Integers) -> Integers:
    """What recognises a row in another corpus: its text or, lacking any, all its values."""
    bare = np.flatnonzero(of_text == NO_TEXT)
    table = dataset.table.take(bare)
    columns = [table.values[column.name] for column in table.columns]
    columns = [values.tolist() if isinstance(values, np.ndarray) else values for values in columns]
    found = of_text.copy()
    found[bare] = _hashes(orjson.dumps(row).decode() for row in zip(*columns, strict=True))
    return found


def _hashes(texts: Iterable[str]) -> Integers:
    digests = (
        blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() if text else bytes(8)
        for text in texts
    )
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def units(of_text: Integers, groups: Integers | None = None) -> Integers:
    """Number the rows from 0 up, alike wherever a chain of copies and groups links them."""
    _, firsts, copies = np.unique(of_text, return_index=True, return_inverse=True)
    rows = np.arange(len(of_text))
    leaders = np.where(of_text == NO_TEXT, rows, firsts[copies])
    if groups is not None:
        from scipy.sparse import coo_array, csgraph

        _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
        ends = np.tile(rows, 2), np.concatenate([leaders, firsts[members]])
        links = coo_array((np.ones(2 * len(rows)), ends), (len(rows), len(rows)))
        leaders = csgraph.connected_components(links, directed=False)[1]
    return renumbered(leaders)


def renumbered(numbers: Integers) -> Integers:
    return np.unique(numbers, return_inverse=True)[1].astype(np.int32)
