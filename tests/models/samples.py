"""Inputs for the learning code, made without the service."""

import numpy as np
from scipy.sparse import csr_array

from models.classifiers.base import Sample
from models.features.matrix import Features, Sparse
from models.table import Column, Dataset, Table


def dataset(documents):
    columns, values = [], {}
    for name in [name for name in documents[0] if name != "label"]:
        cells = [row[name] for row in documents]
        is_number = any(isinstance(cell, float | int) for cell in cells)
        columns.append(
            Column(name, "number" if is_number else "text" if name == "text" else "category")
        )
        values[name] = np.array(cells, np.float64) if is_number else cells
    classes, labels = np.unique([row["label"] for row in documents], return_inverse=True)
    table = Table(columns, values, len(documents))
    return Dataset(table, classes.tolist(), labels.astype(np.int32), np.arange(len(documents)))


def features(cells=None, terms=None, levels=None):
    """From dense arrays."""
    cells = np.empty((len(terms), 0)) if cells is None else np.array(cells, np.float64)
    blocks = [] if terms is None else [Sparse.from_scipy(csr_array(terms, dtype=np.float32))]
    return Features(cells, np.array(levels or [0] * cells.shape[1], np.int64), blocks)


def sample(features, labels, weights=None):
    labels = np.array(labels, np.int32)
    weights = np.ones(len(labels)) if weights is None else weights / weights.mean()
    classes = [f"class {k}" for k in range(labels.max() + 1)]
    return Sample(features, labels, classes, weights, np.arange(len(labels), dtype=np.int32), 0)


def fitted(learner, sample, value):
    steps = learner.path(sample, [value])
    return learner.fit(sample, steps, len(steps) - 1, lambda _: None)
