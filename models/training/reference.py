"""What a version's validation saw, which its traffic is later compared with."""

import numpy as np

from models.arrays import Integers
from models.drift import Bins, Reference
from models.features.counts import Vocabulary
from models.features.source import Fitted
from models.table import Table
from models.validation.record import Record

SAMPLED_DOCUMENTS, SAMPLED_CHARACTERS = 2000, 500_000


def fit_reference(table: Table, fitted: Fitted, record: Record) -> Reference:
    is_validated, confidence = len(record.held_rows) > 0, record.posteriors.max(axis=1)
    predicted = record.posteriors.argmax(axis=1) if is_validated else record.labels
    texts = fitted.vocabularies
    return Reference(
        predicted=np.bincount(predicted, minlength=record.posteriors.shape[1]).tolist(),
        confidence=min(float(confidence.mean()), 1) if is_validated else None,
        confidence_spread=float(confidence.std()) if is_validated else 0,
        unknown_terms=_unknown_share(table, texts[0], record.fingerprints) if texts else None,
        columns=list(map(Bins.fit, fitted.table, fitted.cells.T)),
    )


def _unknown_share(table: Table, vocabulary: Vocabulary, fingerprints: Integers) -> float | None:
    """The share of a document's terms that would be unknown had it and its copies been held out."""
    source = vocabulary.source
    texts = table.values[source.analyser.column]
    rows = np.random.default_rng(0).permutation(table.size)[:SAMPLED_DOCUMENTS]
    rows = rows[: 1 + np.searchsorted(np.cumsum([len(texts[r]) for r in rows]), SAMPLED_CHARACTERS)]
    terms = len(source.analyser.grams([texts[row] for row in rows])[1].keys)
    frequencies = source.frequencies[vocabulary.renumber >= 0]
    if not terms or not len(frequencies):
        return None
    _, kinds, sizes = np.unique(fingerprints, return_inverse=True, return_counts=True)
    known = vocabulary.transform(rows)
    copies = np.repeat(sizes[kinds[rows]], np.diff(known.starts))
    # Where the vocabulary was cut short, a term had to be commoner than `min_df`.
    needed = source.min_df if len(frequencies) == len(source.terms) else frequencies.min()
    return 1 - np.count_nonzero(frequencies[known.columns] - copies >= needed) / terms
