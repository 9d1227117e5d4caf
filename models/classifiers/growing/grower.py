"""Sets the growing kernels to work."""

from typing import Literal, NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.classifiers.base import Sample
from models.classifiers.growing import kernels
from models.classifiers.growing.index import index_columns, index_terms
from models.classifiers.growing.workspace import Bag, Groups, Limits, Search, blank_nodes
from models.members.nodes import LEAF, Nodes

Criterion = Literal["gini", "entropy"]


class Grown(NamedTuple):
    nodes: Nodes
    risks: Floats  # the weight that each node misclassifies
    ends: Integers  # the leaf that holds each row; the root for a row with no weight


class Grower:
    """Holds a sample's sorted features. Any number of threads may grow trees from it."""

    def __init__(self, sample: Sample, *, draws_features: bool) -> None:
        self.columns = index_columns(sample.features)
        self.terms = index_terms(sample.features, sample.seed if draws_features else None)
        self.labels = sample.labels.astype(np.int32)
        self.classes = len(sample.classes)

    def grow(self, weights: Floats, limits: Limits, seed: int = 0) -> Grown:
        """A tree on the rows that have weight."""
        bag = Bag.of(self.labels, weights)
        size = len(bag.rows)
        nodes, risks = blank_nodes(size), np.empty(2 * size)
        groups = Groups.blank(size, self.classes, limits)
        search = Search.blank(size, self.classes, self.columns, self.terms, limits, seed)
        count, levels, values = kernels.grow(
            self.columns, self.terms, bag, limits, groups, search, nodes, risks
        )
        splits, leaves = count // 2, count // 2 + 1
        lengths = count, splits, splits, splits, levels, leaves, leaves, leaves, values, values
        grown = Nodes._make(field[:end].copy() for field, end in zip(nodes, lengths, strict=True))
        first_term = len(self.columns.codes)
        on_terms = grown.features >= first_term
        grown.features[on_terms] = (
            first_term + self.terms.names[grown.features[on_terms] - first_term]
        )
        ends = np.zeros(len(weights), np.int32)
        ends[bag.rows] = np.repeat(np.flatnonzero(grown.features == LEAF), grown.rows)
        return Grown(grown, risks[:count], ends)
