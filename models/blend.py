"""From members' outputs to posteriors. A single classifier is a blend of one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Booleans, Floats, kernel
from models.features.featuriser import wordless
from models.features.matrix import Features
from models.members.base import Member


@dataclass
class Blend:
    """Posteriors are the softmax of `bias` plus the weighted sum of the members' log posteriors."""

    members: list[Member]
    weights: list[float]
    bias: Floats
    # Added to probabilities before their logarithm, so that a leaf's zero is not final.
    # All zeros in a model that is not calibrated.
    softening: Floats
    priors: Floats  # the answer when a row holds no evidence, or rules out every class

    def scores(self, features: Features) -> Floats:
        return self._weighed([member.outputs(features) for member in self.members])

    def probabilities(self, features: Features, blank: Booleans) -> Floats:
        return to_posteriors(self.scores(features), self.bias, blank, self.priors)

    def probabilities_from(self, outputs: list[Floats], blank: Booleans) -> Floats:
        """Given each member's outputs."""
        return to_posteriors(self._weighed(outputs), self.bias, blank, self.priors)

    def _weighed(self, outputs: list[Floats]) -> Floats:
        first, *others = (
            weight * (soft_log(own, self.softening) if member.gives_probabilities else own)
            for member, weight, own in zip(self.members, self.weights, outputs, strict=True)
        )
        return sum(others, first)


def soft_log(probabilities: Floats, softening: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities + softening)


def blank_rows(features: Features, word_blocks: Sequence[int]) -> Booleans:
    """The rows of a text with no known word and nothing else to go by."""
    rows = wordless(features, word_blocks)
    if len(features.levels) and word_blocks:
        rows &= np.isnan(features.cells).all(axis=1)
    if features.vectors is not None:
        rows &= ~features.vectors.any(axis=(1, 2))
    return rows


@kernel
def to_posteriors(scores: Floats, bias: Floats, blank: Booleans, priors: Floats) -> Floats:
    """The softmax of each row plus `bias`, written over `scores`."""
    for row in range(len(scores)):
        top = -np.inf
        for k in range(len(bias)):
            scores[row, k] += bias[k]
            top = max(top, scores[row, k])
        uninformed = blank[row] or top == -np.inf
        total = 0.0
        for k in range(len(bias)):
            scores[row, k] = priors[k] if uninformed else np.exp(scores[row, k] - top)
            total += scores[row, k]
        for k in range(len(bias)):
            scores[row, k] /= total
    return scores
