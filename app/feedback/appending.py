"""Moving feedback into a corpus, as one append."""

import json
import tempfile
from collections.abc import Mapping
from typing import Any, BinaryIO

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.corpora import intake
from app.corpora import service as corpora
from app.corpora.names import match
from app.corpora.reading import staging
from app.corpora.schemas import ReadOptions, UploadReply
from app.corpora.tables import CorpusVersion
from app.db import Database, among
from app.errors import Conflict
from app.feedback.service import IS_PENDING, of_model
from app.feedback.tables import Feedback
from app.limits import CorpusLimits

ROWS_AT_ONCE = 1000


def append(database: Database, limits: CorpusLimits, *, model: str, corpus: str) -> UploadReply:
    def hand_over(session: Session) -> None:
        """In the append's own transaction, so that each input is added exactly once."""
        moved = update(Feedback).where(among(Feedback.id, ids), IS_PENDING)
        moved = moved.values(corpus=corpus, input=None)
        if len(session.scalars(moved.returning(Feedback.id)).all()) < len(ids):
            raise Conflict(
                "feedback_changed",
                "Some of this feedback was deleted or added by another request. Try again.",
            )

    with tempfile.TemporaryFile() as file:
        with database.read() as session:
            latest = corpora.find_version(session, name=corpus)
            ids = _write(session, model, latest, file)
        if not ids:
            raise Conflict(
                "no_feedback",
                f"Model {model!r} has no feedback that is not in a corpus already. "
                f"POST /v1/models/{model}/feedback takes some.",
            )
        options = ReadOptions(format="json_lines", encoding="utf-8", decimal=".")
        with staging.stage(file, options, limits) as staged:
            return intake.add_version(
                database, staged, name=corpus, change="append", also=hand_over
            )


def _write(session: Session, model: str, corpus: CorpusVersion, file: BinaryIO) -> list[int]:
    names, ids = [column["name"] for column in corpus.columns], []
    usable = [column["name"] for column in corpus.columns if column["kind"] != "ignored"]
    pending = of_model(model).where(IS_PENDING).order_by(Feedback.id)
    for item in session.scalars(pending.execution_options(yield_per=ROWS_AT_ONCE)):
        row = {name: _value(item.input or {}, name) for name in names}
        if not any(match(name, item.input or {}) for name in usable):
            raise Conflict(
                "feedback_does_not_fit",
                f"Feedback {item.id} has none of the columns of corpus {corpus.corpus.name!r}. "
                "Name another corpus, or delete that feedback.",
            )
        file.write(json.dumps(row | {corpus.label_column: item.label}).encode() + b"\n")
        ids.append(item.id)
    return ids


def _value(given: Mapping[str, Any], name: str) -> Any:
    """A column that the input lacks, or that holds no plain value, is missing."""
    value = given.get(match(name, given) or name)
    return None if isinstance(value, dict | list) else value
