"""What a fitted classifier promises, whatever its family."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Integers
from models.features.matrix import Features

Arrays = dict[str, NDArray[Any]]


class Contributions(NamedTuple):
    """One row's output, taken apart: `base + amounts.sum(axis=0)` is the output."""

    base: Floats  # (classes,)
    features: Integers  # distinct feature numbers
    amounts: Floats  # (features, classes)

    @classmethod
    def nothing(cls, base: Floats) -> "Contributions":
        return cls(base, np.empty(0, np.int64), np.empty((0, len(base))))

    @classmethod
    def merged(
        cls, base: Floats, features: Sequence[Integers], amounts: Sequence[Floats]
    ) -> "Contributions":
        """From pieces in which a feature may appear more than once."""
        distinct, places = np.unique(np.concatenate(features), return_inverse=True)
        totals = np.zeros((len(distinct), len(base)))
        np.add.at(totals, places, np.concatenate(amounts))
        return cls(base, distinct, totals)


class Member(Protocol):
    family: ClassVar[str]

    @property
    def gives_probabilities(self) -> bool:
        """Whether outputs are posteriors already; otherwise their softmax is."""

    @property
    def nbytes(self) -> int:
        """In memory."""

    def outputs(self, features: Features) -> Floats:
        """A new float64 array, (rows, classes)."""

    def contributions(self, features: Features) -> list[Contributions]:
        """For each row."""

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """JSON and arrays, from which `restore` makes an equal member."""

    @classmethod
    def restore(cls, facts: dict[str, Any], arrays: Arrays) -> Self: ...

    def check(self, shape: Features, classes: int) -> None:
        """Raise ValueError unless kernels can safely score features shaped like `shape`."""


def within(arrays: Arrays, prefix: str) -> Arrays:
    return {name[len(prefix) :]: array for name, array in arrays.items() if name.startswith(prefix)}


def require(array: NDArray[Any], dtype: type, shape: tuple[int, ...]) -> None:
    if array.dtype != dtype or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"expected finite {np.dtype(dtype)} numbers of shape {shape}")
