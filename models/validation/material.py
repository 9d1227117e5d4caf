"""A dataset made ready for learning, from which any subset of rows becomes a sample."""

import numpy as np

from models.arrays import Floats, Integers
from models.classifiers.base import Sample
from models.features.source import Fitted, Source
from models.spec import TrainingSpec
from models.table import Dataset
from models.validation import copies


class Material:
    """Holds no text, so it is cheap to send to another machine."""

    def __init__(self, dataset: Dataset, spec: TrainingSpec, source: Source) -> None:
        self.source = source
        self.classes, self.labels = dataset.classes, dataset.labels.astype(np.int32)
        self.fingerprints = copies.fingerprints(dataset.table)
        self.units = copies.units(self.fingerprints, dataset.groups)
        self.seed, self.class_weight = spec.validation.seed, spec.class_weight

    def fit(self, rows: Integers) -> tuple[Fitted, Sample]:
        fitted = self.source.fit(rows)
        units = copies.renumbered(self.units[rows])
        labelled = self.labels[rows], self.classes, self.weights(rows)
        return fitted, Sample(fitted.features(rows), *labelled, units, self.seed)

    def weights(self, rows: Integers) -> Floats:
        labels = self.labels[rows]
        if self.class_weight == "balanced":
            weights = 1 / np.bincount(labels)[labels]
        else:
            given = self.class_weight or {}
            weights = np.array([given.get(name, 1.0) for name in self.classes])[labels]
        return np.asarray(weights / weights.mean())
