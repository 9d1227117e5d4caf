"""Would more labels help? The chosen settings, trained on growing shares of the rows."""

from typing import Any

import numpy as np

from models.parallel import run_each
from models.progress import Tick
from models.validation.copies import renumbered
from models.validation.material import Material
from models.validation.metrics import headline, share_interval
from models.validation.selection import Decision
from models.validation.splits import Split, deal
from models.validation.tuning import score_fold

TENTHS = (1, 2, 4, 7, 10)
MOST_FOLDS = 5


def learning_curve(
    material: Material, splits: list[Split], decision: Decision, tick: Tick
) -> list[dict[str, Any]]:
    splits = splits[-MOST_FOLDS:]
    work = [(choice.entry.learner, [choice.step]) for choice in decision.choices]
    tested = np.concatenate([split.test for split in splits])
    labels, units = material.labels[tested], material.units[tested]
    # Each share holds the smaller ones, so that the curve shows more rows rather than other rows.
    tenths = [
        deal(material.labels[train], renumbered(material.units[train]), np.ones(10), material.seed)
        for train, _ in splits
    ]
    curve = []
    for done, share in enumerate(TENTHS, 1):
        smaller = [Split(s.train[t < share], s.test) for s, t in zip(splits, tenths, strict=True)]
        folds = run_each(score_fold, [(material, split, work) for split in smaller])
        posteriors = np.concatenate(
            [decision.posteriors([s for (s,) in f.log_posteriors], f.blank) for f in folds]
        )
        right = (posteriors.argmax(axis=1) == labels).astype(np.float64)
        size = round(float(np.mean([len(split.train) for split in smaller])))
        point = {"training_rows": size, "accuracy_interval": share_interval(right, units)}
        curve.append(point | headline(posteriors, labels))
        tick(done / len(TENTHS))
    return curve
