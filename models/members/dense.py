"""Scores that are linear in the embeddings of a row's texts."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from models.arrays import Floats
from models.features.matrix import Features, Sparse
from models.members.base import Arrays, Contributions, require
from models.members.linear import add_products


@dataclass
class Dense:
    family: ClassVar[str] = "dense"
    gives_probabilities: ClassVar[bool] = False

    bias: Floats  # float64 (classes,)
    centres: Floats  # float32 (text columns, dimensions)
    weights: Floats  # float32 (text columns * dimensions, classes)

    @property
    def nbytes(self) -> int:
        return self.bias.nbytes + self.centres.nbytes + self.weights.nbytes

    def outputs(self, features: Features) -> Floats:
        scores = np.tile(self.bias, (features.size, 1))
        # BLAS would round differently for different numbers of rows.
        add_products(*as_rows(centred(features, self.centres))[:3], self.weights, scores)
        return scores

    def contributions(self, features: Features) -> list[Contributions]:
        """Each text column's embedding is one feature, numbered after all the others."""
        weights = self.weights.reshape(*self.centres.shape, -1).astype(np.float64)
        amounts = np.einsum("rcd,cdk->rck", centred(features, self.centres), weights)
        numbers = features.width + np.arange(len(self.centres))
        return [Contributions(self.bias, numbers, own) for own in amounts]

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {"bias": self.bias, "centres": self.centres, "weights": self.weights}

    @classmethod
    def restore(cls, facts: dict[str, Any], arrays: Arrays) -> Self:
        return cls(arrays["bias"], arrays["centres"], arrays["weights"])

    def check(self, shape: Features, classes: int) -> None:
        if shape.vectors is None:
            raise ValueError("a member reads embeddings, and no encoder is named")
        require(self.bias, np.float64, (classes,))
        require(self.centres, np.float32, shape.vectors.shape[1:])
        require(self.weights, np.float32, (self.centres.size, classes))


def centred(features: Features, centres: Floats) -> Floats:
    """An empty text counts as the average one, and so says nothing."""
    assert features.vectors is not None
    is_present = features.vectors.any(axis=2, keepdims=True)
    return np.asarray((features.vectors - centres) * is_present)


def as_rows(vectors: Floats) -> Sparse:
    size, width = len(vectors), vectors.shape[1] * vectors.shape[2]
    columns = np.tile(np.arange(width, dtype=np.int32), size)
    return Sparse(np.arange(size + 1) * width, columns, vectors.ravel(), width)
