"""The labels that a rollback put in doubt.

Judged by those very labels, a version that learned them would look better than production.
"""

from typing import NamedTuple

import polars as pl
from sqlalchemy import select

from app.corpora import storage
from app.corpora.storage import LABEL, ROW
from app.corpora.tables import CorpusVersion
from app.insight.subject import Subject
from app.registry import aliases


class Doubt(NamedTuple):
    version: int | None  # the one that was rolled back
    labels: int


def doubtful_labels(production: Subject, corpus: CorpusVersion) -> Doubt | None:
    """Those of `corpus` that came after production's rows, and before the promotion it undid."""
    trusted = production.training_corpus
    if trusted is None or trusted.corpus_id != corpus.corpus_id:
        return None
    with production.database.read() as session:
        if not (promotion := aliases.undone_promotion(session, model=production.version.model)):
            return None
        # By time, since the version that was rolled back may have been deleted.
        by_then = select(CorpusVersion).filter_by(corpus_id=corpus.corpus_id)
        by_then = by_then.where(CorpusVersion.created_at <= promotion.at)
        doubted = session.scalar(by_then.order_by(CorpusVersion.number.desc()).limit(1)) or trusted

        def labels(version: CorpusVersion) -> pl.DataFrame:
            return storage.gather(storage.frames(session, version, [])).drop_nulls()

        new = labels(doubted).join(labels(trusted), [ROW, LABEL], "anti")
        remaining = new.join(labels(corpus), [ROW, LABEL], "semi").height
    return Doubt(promotion.version, remaining) if remaining else None
