"""The vectors that are kept between jobs, and when they go."""

import pytest
from sqlalchemy import func, select

from app.corpora.service import find_version
from app.corpora.tables import Embedding
from app.embeddings.digests import digest
from app.embeddings.store import VectorStore
from models.embeddings.allowed import Encoders
from models.table import Column, Table
from tests.calls import eventually, finished, metrics, ok, read_job, submit, train, upload
from tests.encoders import EMBEDDED, default_folder, toy_encoder


def documents(stem, rows):
    return [
        {"text": f"{stem} {n} {['refund', 'parcel'][n % 2]}", "label": n % 2} for n in range(rows)
    ]


def stored(server, text):
    with server.session() as session:
        return session.scalar(select(func.count()).where(Embedding.text_sha256 == digest(text)))


def test_a_text_is_encoded_once_and_its_vector_goes_with_it(server, api):
    default_folder()
    rows = documents("kept", 12)
    corpus = upload(api, rows[:10] + rows[:3])
    job = train(api, corpus, **EMBEDDED)
    assert metrics(api, job)["embeddings"]["texts"] == {"encoded": 10, "reused": 0}

    ok(api.post(f"/v1/corpora/{corpus}/rows", json={"documents": rows[10:]}), 201)
    again = finished(api, ok(api.post(f"/v1/models/{job['model']}/retrain"), 202))
    assert metrics(api, again)["embeddings"]["texts"] == {"encoded": 2, "reused": 10}

    erased, other = rows[4]["text"], rows[5]["text"]
    ok(api.post(f"/v1/corpora/{corpus}/erase", json={"column": "text", "values": [erased]}))
    assert (stored(server, erased), stored(server, other)) == (0, 1)
    ok(api.delete(f"/v1/corpora/{corpus}"), 204)
    assert stored(server, other) == 0


def test_a_job_keeps_no_vector_of_a_row_that_is_erased_while_it_runs(server, api, tmp_path):
    rows, encoder = documents("raced", 4), Encoders(str(toy_encoder(tmp_path))).load(True)
    corpus, texts = upload(api, rows), [row["text"] for row in rows]
    with server.database() as database:
        with database.read() as session:
            store = VectorStore(database, find_version(session, name=corpus), encoder)
        ok(api.post(f"/v1/corpora/{corpus}/erase", json={"column": "text", "values": texts[:1]}))
        store.fill(Table([Column("text", "text")], {"text": texts}, 4), lambda *_: None)
    assert stored(server, texts[0]) == 0


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_progress_is_shown_and_the_job_can_be_cancelled(api):
    default_folder()
    job = ok(submit(api, upload(api, documents("many words " * 20, 5000)), **EMBEDDED), 202)

    def embedding():
        now = read_job(api, job)
        return now["stage"] == "embedding 5,000 texts" and now["progress"]

    first = eventually(embedding)
    eventually(lambda: embedding() > first)
    assert ok(api.post(f"/v1/jobs/{job['id']}/cancel"))["status"] == "cancelled"
    assert api.get(f"/v1/models/{job['model']}").status_code == 404
