"""What a fitted classifier promises, whatever its family."""

from typing import Any, ClassVar, NamedTuple, Protocol, Self

from numpy.typing import NDArray

from models.arrays import Floats, Integers
from models.features.matrix import Features

Arrays = dict[str, NDArray[Any]]


class Contributions(NamedTuple):
    """One row's output, taken apart: `base + amounts.sum(axis=0)` is the output."""

    base: Floats  # (classes,)
    features: Integers  # distinct feature numbers
    amounts: Floats  # (features, classes)


class Member(Protocol):
    family: ClassVar[str]

    @property
    def gives_probabilities(self) -> bool:
        """Whether outputs are posteriors already; otherwise their softmax is."""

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
