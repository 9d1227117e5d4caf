"""The stored form of decision trees."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import safetensors.numpy

from models.arrays import Booleans, Floats, Integers
from models.members.base import Arrays

LEAF = -1
BY_LEVELS = -np.inf  # the threshold of a split on a category
ANY_NUMBER = float(np.finfo(np.float64).max)  # the threshold that parts known from missing
MOST_SHRINKING = 8  # a Huffman code spends at least a bit on each byte


class Nodes(NamedTuple):
    """Trees in preorder: a node, its left subtree, its right subtree; then the next tree.

    The order implies every link, so there is none to corrupt, and trees join by concatenation.
    A value goes left if it is below the threshold or among the split's levels. So does an absent
    term, which makes the long runs of absent words in a text tree a scan through memory.
    """

    features: Integers  # for each node; LEAF for a leaf
    thresholds: Floats  # for each split
    missing_left: Booleans
    level_counts: Integers
    levels: Integers  # each split's in turn, ascending
    rows: Integers  # for each leaf: how many training rows reached it
    weights: Floats  # and their weight
    value_counts: Integers
    classes: Integers  # each leaf's in turn: the classes that it adds to
    values: Floats  # and what it adds

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """From sequences, copied into the types that the kernels are compiled for."""
        return cls(*(np.array(fields[name], kind) for name, kind in TYPES.items()))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    def pack(self) -> Arrays:
        """Each field in few bytes. Thresholds and leaf values repeat, so they are numbered."""
        arrays: Arrays = {"is_split": np.packbits(self.features != LEAF)}
        splits = self._replace(features=self.features[self.features != LEAF])
        for name, field in splits._asdict().items():
            if TYPES[name] is np.float64:
                arrays[f"distinct_{name}"] = distinct = np.unique(field)
                field = np.searchsorted(distinct, field)
            arrays[name] = field.astype(np.min_scalar_type(int(field.max(initial=0))))
        # The fields hold few distinct bytes and no long repeats, which is Huffman's case.
        coder = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        packed = coder.compress(safetensors.numpy.save(arrays)) + coder.flush()
        return {"nodes": np.frombuffer(packed, np.uint8)}

    @classmethod
    def unpack(cls, arrays: Arrays) -> Self:
        """Raises ValueError if the fields do not fit together."""
        try:
            packed = arrays["nodes"].tobytes()
            file = zlib.decompressobj().decompress(packed, MOST_SHRINKING * len(packed))
            arrays = safetensors.numpy.load(file)
            fields = {
                name: arrays[f"distinct_{name}"][arrays[name]]
                if kind is np.float64
                else arrays[name]
                for name, kind in TYPES.items()
            }
            size = len(arrays["features"]) + len(arrays["rows"])
            fields["features"] = np.full(size, LEAF, np.int32)
            is_split = np.unpackbits(arrays["is_split"], count=size).astype(bool)
            fields["features"][is_split] = arrays["features"]
        except (
            LookupError,
            TypeError,
            ValueError,
            zlib.error,
            safetensors.SafetensorError,
        ) as error:
            raise ValueError("The trees' arrays are incomplete.") from error
        nodes = cls.of(**fields)
        if not nodes._consistent():
            raise ValueError("The trees' arrays do not fit together.")
        return nodes

    def _consistent(self) -> bool:
        leaves = np.count_nonzero(self.features == LEAF)
        splits = len(self.features) - leaves
        entries = self.value_counts.sum()
        lengths = (
            *(leaves + splits, splits, splits, splits, self.level_counts.sum()),
            *(leaves, leaves, leaves, entries, entries),
        )
        return (
            all(field.shape == (length,) for field, length in zip(self, lengths, strict=True))
            and self.features.min(initial=0) >= LEAF
            and self.level_counts.min(initial=0) >= 0
            and self.value_counts.min(initial=0) >= 0
        )


TYPES: dict[str, type[np.generic]] = {
    "features": np.int32,
    "thresholds": np.float64,
    "missing_left": np.bool_,
    "level_counts": np.int32,
    "levels": np.int32,
    "rows": np.int32,
    "weights": np.float64,
    "value_counts": np.int32,
    "classes": np.int32,
    "values": np.float64,
}
