"""What the embeddings gained on held-out rows, and what they cost a prediction."""

from collections.abc import Callable
from statistics import median
from time import thread_time
from typing import Any

import numpy as np

from models.embeddings.base import Encoder, texts_of
from models.model import Model
from models.table import Table
from models.validation.contest import HeldOut
from models.validation.evaluation import difference
from models.validation.metrics import headline
from models.validation.selection import Verdict

TIMED_ROWS, MEASURED_ROWS = 15, 1000
LEFT_OUT = (
    "The embeddings added too little on held-out rows, so this version does without them, and "
    "serves at full speed."
)


def held_out(without: Verdict, with_them: Verdict, held: HeldOut) -> dict[str, Any]:
    """Both are decided in the same way, on the same folds."""
    return {
        "without": headline(without.posteriors, held.labels),
        "with": headline(with_them.posteriors, held.labels),
        "difference": difference(without.posteriors, with_them.posteriors, held.labels, held.units),
    }


def figures(model: Model, encoder: Encoder, table: Table) -> dict[str, Any]:
    """Those of `held_out` are undefined until there is validation."""
    rows = np.random.default_rng(0).permutation(table.size)
    singles = [table.take(rows[at : at + 1]) for at in range(min(TIMED_ROWS, table.size))]
    scoring = _milliseconds(model.predict, singles)  # their vectors are given
    encoding = _milliseconds(lambda row: encoder.embed(texts_of(row)), singles)
    texts = texts_of(table.take(rows[:MEASURED_ROWS]))
    return {
        "encoder": encoder.identity.name,
        "used": model.encoder is not None,
        **dict.fromkeys(("without", "with", "difference")),
        "milliseconds_with": scoring + encoding,
        "milliseconds_without": scoring,
        "memory_bytes": encoder.nbytes,
        "truncated_share": float(np.mean([encoder.truncates(text) for text in texts])),
    }


def _milliseconds(work: Callable[[Table], object], rows: list[Table]) -> float:
    """CPU time, since a job gives way to everything else."""
    times = []
    for row in rows:
        started = thread_time()
        work(row)
        times.append(thread_time() - started)
    return 1000 * median(times)
