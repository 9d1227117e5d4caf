"""A trained version: features, a blend, and what is needed to make sets of classes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from models.arrays import Booleans, Floats
from models.blend import Blend, blank_rows
from models.drift import Reference
from models.embeddings.base import Encoder, Identity, vectors_of
from models.errors import LearningError
from models.features.featuriser import Featurised, Featuriser, wordless
from models.features.matrix import Features
from models.table import Column, Table


class Posteriors(NamedTuple):
    probabilities: Floats  # (rows, classes)
    warnings: dict[int, list[str]]  # by row, for the rows that have any
    features: Features
    blank: Booleans  # the rows that the priors answered for lack of any known word
    unknown_terms: int  # in the first text block, over all rows


@dataclass
class Model:
    algorithm: str
    classes: list[str]
    featuriser: Featuriser
    blend: Blend
    # The posterior that each held-out row gave its true class, sorted. Empty without validation.
    conformity: Floats
    reference: Reference
    embedded_by: Identity | None = None  # if a member reads sentence embeddings
    encoder: Encoder | None = None  # that encoder, once it is loaded; models share it

    @property
    def columns(self) -> list[Column]:
        return self.featuriser.columns

    @cached_property
    def nbytes(self) -> int:
        texts = [array for text in self.featuriser.texts for array in (text.idf, text.table.slots)]
        spelt = sum(text.lines.__sizeof__() for text in self.featuriser.texts)
        levels = 150 * int(self.featuriser.levels.sum())  # a string and a dictionary entry each
        parts = *self.blend.members, *texts, self.conformity
        return spelt + levels + sum(part.nbytes for part in parts)

    def attach(self, find: Callable[[Identity], Encoder]) -> Self:
        """Take the very encoder that it was trained with, if it needs one."""
        if self.embedded_by:
            self.encoder = find(self.embedded_by)
            if self.encoder.identity.dimensions != self.embedded_by.dimensions:
                cause = ValueError("its weights do not fit its encoder")
                raise LearningError("damaged_model", f"It is damaged: {cause}.") from cause
        return self

    def features_of(self, table: Table) -> Featurised:
        featurised = self.featuriser.transform(table)
        if self.encoder is not None:
            featurised.features.vectors = vectors_of(table, self.encoder)
        return featurised

    def predict(self, table: Table) -> Posteriors:
        features, unseen, unknown_terms = self.features_of(table)
        blank = blank_rows(features, self.featuriser.word_blocks)
        has_more = self.featuriser.table or self.encoder
        no_word = wordless(features, self.featuriser.word_blocks) if has_more else blank
        warnings: dict[int, list[str]] = {}
        for row in no_word.nonzero()[0].tolist():
            source = "the class priors" if blank[row] else "the other columns"
            if features.vectors is not None and features.vectors[row].any():
                source = "its embedding" + f" and {source}" * bool(self.featuriser.table)
            warnings[row] = [f"The text has no known word, so the answer comes from {source}."]
        for row, column in unseen:
            warnings.setdefault(row, []).append(
                f"The category {table.values[column][row][:80]!r} in column {column!r} was unseen "
                "in training, so it counts as missing."
            )
        probabilities = self.blend.probabilities(features, blank)
        return Posteriors(probabilities, warnings, features, blank, unknown_terms)

    def class_sets(self, probabilities: Floats, coverage: float) -> Booleans:
        """For each row, classes among which the true one lies with probability `coverage`."""
        if not (rows := len(self.conformity)):
            raise LearningError(
                "not_validated",
                "coverage needs held-out predictions, and this version was trained with "
                "validation 'none'. Train it again with validation.",
            )
        allowed_misses = min(int((1 - coverage) * (rows + 1) + 1e-9), rows)
        threshold = self.conformity[allowed_misses - 1] if allowed_misses else 0.0
        # The tolerance keeps a tree's equal posteriors together, though stored in single precision.
        sets = probabilities >= threshold * (1 - 1e-6)
        sets[np.arange(len(sets)), probabilities.argmax(axis=1)] = True
        return sets
