"""Row numbers. A row that the corpus already has, by its id or its content, keeps its number.

That is how the rows that a model was trained on are known again in later versions.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from app.corpora import storage
from app.corpora.names import quote
from app.corpora.reading.plans import Plan
from app.corpora.reading.source import Batches
from app.corpora.storage import ROW
from app.corpora.tables import CorpusVersion
from app.db import Database

IDENTITY, COPY = "identity", "copy"


@dataclass
class Numbering:
    first: int
    fresh: int  # how many new numbers are used
    rows: pl.Series | None = None  # null for a row that is left out; by default, counting up
    reused: list[int] = field(default_factory=list)

    def apply(self, frames: Iterable[pl.DataFrame]) -> Batches:
        start = 0
        for frame in frames:
            if self.rows is None:
                rows = pl.int_range(frame.height, eager=True) + self.first + start
            else:
                rows = self.rows.slice(start, frame.height)
            start += frame.height
            if rows.count():
                yield frame.insert_column(0, rows.alias(ROW)).drop_nulls(ROW)


def number_rows(
    database: Database, plan: Plan, latest: CorpusVersion | None, *, by_content: bool
) -> Numbering:
    first = latest.corpus.next_row if latest else 1
    old_keys = storage.keys(latest.columns) if latest else {}
    if plan.id_column:
        names = [plan.id_column]
    else:
        usable = (p.column.name for p in plan.columns if p.column.kind != "ignored")
        names = [name for name in usable if by_content and name in old_keys]
    if not names:
        return Numbering(first, plan.staged.rows)

    def identify(frames: Iterable[pl.DataFrame], keys: dict[str, str]) -> pl.DataFrame:
        cells = [pl.col(keys[name]).alias(str(at)) for at, name in enumerate(names)]
        identity = cells[0] if plan.id_column else pl.struct(cells).hash().cast(pl.String)
        found = [frame.select(ROW, identity.alias(IDENTITY)) for frame in frames]
        empty = pl.DataFrame(schema={ROW: pl.Int64, IDENTITY: pl.String})
        # The second copy of a row's content is matched with the second.
        copy = pl.lit(0) if plan.id_column else pl.int_range(pl.len()).over(IDENTITY)
        return pl.concat([empty, *found]).with_columns(copy.alias(COPY))

    new_keys = storage.keys([planned.column.model_dump() for planned in plan.columns])
    new = identify(Numbering(0, 0).apply(plan.frames()), new_keys)
    old = new.clear()
    if latest and names[0] in old_keys:
        with database.read() as session:
            old = identify(storage.frames(session, latest, [old_keys[n] for n in names]), old_keys)
    on = [IDENTITY, COPY]
    matched = new.drop(ROW).join(old.unique(on, keep="last"), on, "left", maintain_order="left")

    is_kept = pl.col(IDENTITY).is_null() | pl.struct(on).is_last_distinct()
    is_fresh = is_kept & pl.col(ROW).is_null()
    number = pl.col(ROW).fill_null(is_fresh.cum_sum().cast(pl.Int64) + first - 1)
    rows = matched.select(pl.when(is_kept).then(number)).to_series()
    if repeats := rows.null_count():
        plan.staged.source.leave_out("a later row has the same id", repeats)
        plan.staged.source.warnings.append(
            f"Rows left out because a later one has the same {quote(names[0])}: {repeats:,}. "
            "If ids may repeat, upload without id_column."
        )
    reused = matched[ROW].drop_nulls().unique().to_list()
    return Numbering(first, matched.select(is_fresh.sum()).item(), rows, reused)
