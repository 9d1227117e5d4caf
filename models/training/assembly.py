"""Put a decision's fitted members together into a model."""

import numpy as np

from models.blend import Blend
from models.drift import Reference
from models.features.featuriser import Featuriser
from models.members.base import Member
from models.members.linear import Linear
from models.model import Model
from models.validation.calibration import SOFTENING
from models.validation.record import Record
from models.validation.selection import Decision


def assemble(
    algorithm: str,
    classes: list[str],
    featuriser: Featuriser,
    decision: Decision,
    members: list[Member],
    record: Record,
    reference: Reference,
) -> Model:
    priors, calibrator = decision.priors, decision.calibrator
    if calibrator is None:
        blend = Blend(members, [1.0], np.zeros(len(classes)), np.zeros(len(classes)), priors)
    else:
        members, weights = _merged(members, decision.weights)
        blend = Blend(members, weights, calibrator.bias, SOFTENING * priors, priors)
    given = record.posteriors[np.arange(len(record.held_rows)), record.held_labels]
    return Model(algorithm, classes, featuriser, blend, np.sort(given), reference)


def _merged(members: list[Member], weights: list[float]) -> tuple[list[Member], list[float]]:
    """Linear members add up to one, which is then as quick to score as any of them."""
    pairs = list(zip(members, weights, strict=True))
    for presence in (False, True):
        alike = [
            (member, weight)
            for member, weight in pairs
            if isinstance(member, Linear) and member.presence == presence and member.zeros is None
        ]
        if len(alike) > 1:
            others = [pair for pair in pairs if not any(pair[0] is member for member, _ in alike)]
            pairs = [(Linear.weighted_sum(*zip(*alike, strict=True)), 1.0), *others]
    return [member for member, _ in pairs], [weight for _, weight in pairs]
