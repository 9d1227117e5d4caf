"""Embedding a corpus's rows for a job, with the vectors of earlier jobs."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from app.corpora.tables import Corpus, CorpusPart, CorpusVersion, Embedding
from app.db import Database
from app.embeddings.digests import digest, in_batches
from models.arrays import Floats
from models.embeddings.base import Encoder, by_row, texts_of
from models.progress import Progress, part_of, stage
from models.table import Table

STORED = np.dtype("<f4")
EMBEDDING_SHARE = 0.7  # of a job's progress, if every text is new


class VectorStore:
    """Make it before reading the rows, so that it can tell if any are erased meanwhile."""

    def __init__(self, database: Database, corpus: CorpusVersion, encoder: Encoder) -> None:
        self.encoder, self._database, self._corpus = encoder, database, corpus
        self._key = {"corpus_id": corpus.corpus_id, "encoder_checksum": encoder.identity.checksum}
        with database.read() as session:
            self._parts = self._current_parts(session)
        self.counts = {"encoded": 0, "reused": 0}  # distinct texts

    def fill(self, table: Table, progress: Progress) -> Progress:
        """Set the table's vectors, and return the progress of what the job has left to do."""
        texts = texts_of(table)
        # By length, so that a batch needs little padding.
        distinct = sorted(dict.fromkeys(texts), key=len, reverse=True)
        found = self._read(distinct)
        new = [text for text in distinct if text not in found]
        self.counts = {"encoded": len(new), "reused": len(found)}
        share, done = EMBEDDING_SHARE * len(new) / len(distinct), 0
        tick = stage(progress, f"embedding {len(new):,} texts", 0, share)
        for batch in in_batches(new):
            own_tick = part_of(tick, done / len(new), (done + len(batch)) / len(new))
            encoded = dict(zip(batch, self.encoder.embed(batch, own_tick), strict=True))
            self._write(encoded)  # at once, so that a job that is stopped loses little
            found |= encoded
            done += len(batch)
        table.vectors = by_row(np.array([found[text] for text in texts], np.float32), table)
        return lambda rest, name: progress(share + rest * (1 - share), name)

    def _read(self, texts: list[str]) -> dict[str, Floats]:
        found: dict[str, Floats] = {}
        own = select(Embedding.text_sha256, Embedding.vector).filter_by(**self._key)
        with self._database.read() as session:
            for batch in in_batches(texts):
                wanted = {digest(text): text for text in batch}
                for key, vector in session.execute(own.where(Embedding.text_sha256.in_(wanted))):
                    found[wanted[key]] = np.frombuffer(vector, STORED)
        return found

    def _write(self, vectors: dict[str, Floats]) -> None:
        rows = [
            self._key | {"text_sha256": digest(text), "vector": vector.astype(STORED).tobytes()}
            for text, vector in vectors.items()
        ]
        insert = sqlite.insert if self._database.is_sqlite else postgresql.insert
        with self._database.write(staging=True) as session:
            # Erasure and deletion take this lock too, and replace or remove the parts.
            session.execute(
                select(Corpus.id).filter_by(id=self._corpus.corpus_id).with_for_update()
            )
            if self._parts and self._current_parts(session) == self._parts:
                session.execute(insert(Embedding).on_conflict_do_nothing(), rows)

    def _current_parts(self, session: Session) -> set[str]:
        parts = select(CorpusPart.blob_id).filter_by(corpus_id=self._corpus.corpus_id)
        return set(session.scalars(parts.where(CorpusPart.version <= self._corpus.number)))
