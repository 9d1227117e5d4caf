"""Tiny, sparse and extreme corpora either train and can be explained, or are refused in words."""

import json

import numpy as np
import pytest

from models import storage
from models.catalog import CATALOG
from models.errors import LearningError
from models.explain.influence import influence
from models.explain.local import explain
from models.spec import TrainingSpec
from models.table import Column, Dataset, Table
from models.training.run import train

CASES = 20
PARAMS = {
    "naive_bayes": [{}, {"smoothing": 0}, {"prior": "uniform"}],
    "logistic": [{}, {"lambda": 0}, {"alpha": 1}, {"standardize": False}],
    "tree": [{}, {"min_split": 2}],
    "forest": [{"trees": 5}],
    "boosting": [{"trees": 5}],
    "auto": [{}],
}
VALIDATIONS = [
    {"folds": 3},
    {"method": "holdout"},
    {"method": "none"},
    {"folds": 2, "learning_curve": True},
]


def awkward(random):
    size = int(random.choice([2, 3, 5, 12, 40]))
    columns, values = [], {}
    for number in range(random.integers(1, 4)):
        column = Column(f"c{number}", str(random.choice(["text", "number", "category"])))
        present = random.random(size) < random.choice([0.1, 0.8, 1])
        codes = random.integers(random.choice([1, 2, 30]), size=size)
        if column.kind == "number":
            cells = np.where(present, codes * random.choice([1e-300, 1, -1e300]), np.nan)
        else:
            missing = "" if column.kind == "text" else None
            cells = [
                f"v{c} w{c % 3}" if has else missing for c, has in zip(codes, present, strict=True)
            ]
        columns.append(column)
        values[column.name] = cells
    drawn = [0, 1, *random.choice(4, size - 2, p=[0.7, 0.2, 0.05, 0.05])]
    classes, labels = np.unique(drawn, return_inverse=True)
    names = [f"class {k}" for k in classes]
    return Dataset(Table(columns, values, size), names, labels.astype(np.int32), np.arange(size))


@pytest.mark.parametrize("algorithm", [*CATALOG, "auto"])
def test_awkward_corpora(algorithm):
    refusals = 0
    for seed in range(CASES):
        random = np.random.default_rng(seed)
        dataset = awkward(random)
        spec = TrainingSpec(
            algorithm=algorithm,
            params=random.choice(PARAMS[algorithm]),
            validation=random.choice(VALIDATIONS),
            class_weight=random.choice([None, "balanced"]),
        )
        try:
            trained = train(dataset, spec, lambda *_: None)
        except LearningError:
            refusals += 1
            continue
        model = storage.load(storage.dump(trained.model))
        posteriors = model.predict(dataset.table)
        np.testing.assert_allclose(posteriors.probabilities.sum(axis=1), 1, err_msg=f"seed {seed}")
        shown = [trained.metrics, explain(model, dataset.table, posteriors), influence(model, 5)]
        json.dumps(shown, allow_nan=False)
    assert refusals < CASES / 3
