"""What a version remembers of its training rows: which they were, and their held-out posteriors."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import safetensors.numpy

from models.arrays import Floats, Integers


@dataclass
class Record:
    # For every training row:
    row_ids: Integers
    fingerprints: Integers
    labels: Integers
    units: Integers  # shared by copies and groups
    # For the rows that were held out, in the corpus's order; none without validation:
    held_rows: Integers  # positions among the training rows
    folds: Integers
    posteriors: Floats

    @property
    def held_labels(self) -> Integers:
        return self.labels[self.held_rows]

    def to_bytes(self) -> bytes:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**safetensors.numpy.load(data))
