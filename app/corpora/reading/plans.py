"""From a staged file to a corpus's rows: which column is which, and how its cells are stored."""

from dataclasses import dataclass

import polars as pl

from app.corpora import conversion, datasets
from app.corpora.names import quote
from app.corpora.reading.source import Batches
from app.corpora.reading.spelling import Spelling
from app.corpora.reading.staging import FileColumn, Staged
from app.corpora.schemas import CorpusColumn
from app.corpora.storage import LABEL, key
from app.errors import Invalid


@dataclass
class Planned:
    column: CorpusColumn
    origin: FileColumn | None  # None: the file lacks it
    spelling: Spelling
    drops_strays: bool = False


@dataclass
class Plan:
    staged: Staged
    label_column: str
    label: FileColumn | None
    id_column: str | None
    columns: list[Planned]

    def frames(self) -> Batches:
        """LABEL and each column's key, as they are stored."""
        first_row = 1
        label_spelling = Spelling("words", self.staged.source.options.missing_values)
        for batch in self.staged.batches():
            stored = [label_spelling.apply(_cells(batch, self.label)).alias(LABEL)]
            for position, planned in enumerate(self.columns):
                cells = planned.spelling.apply(_cells(batch, planned.origin))
                if planned.column.kind == "number" and planned.spelling.rewrite:
                    cells = self._without_strays(cells, planned, first_row)
                stored.append(cells.alias(key(position)))
            first_row += batch.height
            yield pl.DataFrame(stored)

    def _without_strays(self, cells: pl.Series, planned: Planned, first_row: int) -> pl.Series:
        column = datasets.as_column(planned.column.model_dump())
        faults = conversion.convert(cells, column)[1]
        if not faults:
            return cells
        fatal = [at for at, fault in faults.items() if "finite" in fault.rpartition("'")[2]]
        at = min(fatal or faults)
        fault = f"Row {first_row + at}: {faults[at]}"
        if fatal or not planned.drops_strays:
            raise Invalid("invalid_value", f"{fault} Correct it, or list it in missing_values.")
        warnings = self.staged.source.warnings
        ending = f"Such cells of {quote(column.name)} were read as missing."
        if not any(warning.endswith(ending) for warning in warnings):
            warnings.append(f"{fault} {ending}")
        return cells.scatter(list(faults), None)


def _cells(batch: pl.DataFrame, column: FileColumn | None) -> pl.Series:
    if column is None:
        return pl.repeat(None, batch.height, dtype=pl.String, eager=True)
    return batch[column.key]
