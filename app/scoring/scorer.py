"""From a frame of inputs to a frame of results, with running totals for the class shares."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from app.corpora import conversion
from app.corpora.names import quote
from app.corpora.storage import ROW
from app.limits import too_long
from app.scoring import layout
from app.scoring.layout import FAULT, GROUP
from models.arrays import Booleans, Floats, Integers
from models.model import Model

# A slice ends at whichever comes first.
SLICE_NUMBERS, SLICE_BYTES = 300_000, 1 << 20
EMBEDDED_SLICE_ROWS = 500  # a few seconds' work, so that progress shows


class Scorer:
    def __init__(self, model: Model, spec: dict[str, Any], max_document_chars: int) -> None:
        self._model, self._spec, self._longest = model, spec, max_document_chars
        self._inputs = {column: layout.input_key(at) for at, column in enumerate(model.columns)}
        self.rows = self.failed = self.abstained = 0
        self.columns: list[str] = []  # of the results
        # By group, None standing for a missing one: each class's posteriors and predictions.
        self.totals: dict[str | None, Floats] = defaultdict(
            lambda: np.zeros((2, len(model.classes)))
        )

    def slices(self, frame: pl.DataFrame) -> list[pl.DataFrame]:
        by_size = frame.height * SLICE_BYTES // max(int(frame.estimated_size()), 1)
        rows = min(SLICE_NUMBERS // len(self._model.classes), by_size)
        rows = min(rows, EMBEDDED_SLICE_ROWS) if self._model.encoder else rows
        return list(frame.iter_slices(max(rows, 1)))

    def score(self, frame: pl.DataFrame) -> pl.DataFrame:
        frame, faults = self._without_oversized(frame)
        table, unreadable = conversion.to_table(frame, self._inputs)
        faults = unreadable | faults
        posteriors = self._model.predict(table)
        probabilities, is_good = posteriors.probabilities, np.ones(frame.height, bool)
        is_good[list(faults)] = False
        best, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        is_sure = confidence >= (self._spec["min_confidence"] or 0)
        self._count(frame, probabilities, best, is_good)
        self.abstained += int(np.sum(is_good & ~is_sure))

        probabilities[~is_good] = confidence[~is_good] = np.nan
        labels = pl.Series(self._model.classes).gather(best)
        own = {
            "label": labels.scatter(np.flatnonzero(~(is_good & is_sure)), None),
            "confidence": pl.Series(confidence, nan_to_null=True),
        }
        for at, name in enumerate(self._model.classes if self._spec["probabilities"] else ()):
            own[f"p_{name}"] = pl.Series(probabilities[:, at].copy(), nan_to_null=True)
        warned = {row: " ".join(said) for row, said in posteriors.warnings.items() if is_good[row]}
        own |= {"warning": _sparse(warned, frame.height), "error": _sparse(faults, frame.height)}
        results = pl.DataFrame({"row": frame[ROW]} | self._repeated(frame, {"row", *own}) | own)
        self.columns = results.columns
        return results

    def _without_oversized(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, dict[int, str]]:
        """And the faults so far: those, and the reader's."""
        faults: dict[int, str] = {}
        for column, key in self._inputs.items():
            lengths = frame[key].str.len_chars()
            if rows := (lengths > self._longest).arg_true().to_list():
                place = f"Column {quote(column.name)}"
                faults |= {row: too_long(place, lengths[row], self._longest).detail for row in rows}
                frame = frame.with_columns(frame[key].scatter(rows, None))
        if FAULT in frame:
            faults |= {row: frame[FAULT][row] for row in frame[FAULT].is_not_null().arg_true()}
        return frame, faults

    def _count(
        self, frame: pl.DataFrame, probabilities: Floats, best: Integers, is_good: Booleans
    ) -> None:
        self.rows += frame.height
        self.failed += int(np.sum(~is_good))
        groups = frame[GROUP] if GROUP in frame else pl.repeat(None, frame.height, eager=True)
        members = groups.alias(GROUP).to_frame().with_row_index().filter(is_good)
        for group, rows in members.group_by(GROUP, maintain_order=True).agg("index").iter_rows():
            counts = np.bincount(best[rows], minlength=probabilities.shape[1])
            self.totals[group] += [probabilities[rows].sum(axis=0), counts]
        layout.check_groups(len(self.totals), probabilities.shape[1], self._spec["group_column"])

    def _repeated(self, frame: pl.DataFrame, own: set[str]) -> dict[str, pl.Series]:
        """An input's column gives way to a result's: its `label` becomes `input_label`."""
        repeated: dict[str, pl.Series] = {}
        for at, given in enumerate(self._spec["columns"]):
            name = given
            while (
                name in own or name in repeated or (name != given and name in self._spec["columns"])
            ):
                name = f"input_{name}"
            repeated[name] = frame[layout.repeated_key(at)]
        return repeated


def _sparse(texts: dict[int, str], size: int) -> pl.Series:
    rows = sorted(texts)
    column = pl.repeat(None, size, dtype=pl.String, eager=True)
    return column.scatter(rows, [texts[row] for row in rows]) if rows else column
