"""What one release stored, a later one opens; and a backup restores."""

import io
import json
import lzma
import subprocess
from pathlib import Path
from typing import get_args

import pytest
from sqlalchemy import text

from app import blobs
from app.registry.service import find_version
from models import storage
from models.catalog import Algorithm
from tests.calls import QUICK, TICKETS, metrics, ok, predict, refused, train, upload
from tests.server import Server

RELEASES = sorted(path.stem for path in Path(__file__).parents[1].glob("stored/*.json"))


def restored(folder, content):
    (folder / "data").mkdir(parents=True)
    (folder / "data/sortal.db").write_bytes(content)
    return Server(folder)


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_database_gives_the_same_posteriors(tmp_path, release):
    stem = Path(__file__).parents[1] / "stored" / release
    expected = json.loads(Path(f"{stem}.json").read_text())
    with restored(tmp_path, lzma.decompress(Path(f"{stem}.db.xz").read_bytes())) as server:
        caller = server.client(expected["key"])
        for model, known in expected["models"].items():
            job = {"model": model, "version": 1}
            posteriors = [p["probabilities"] for p in predict(caller, job, known["inputs"])]
            assert posteriors == [pytest.approx(row, abs=1e-6) for row in known["posteriors"]], (
                model
            )
            assert metrics(server.api, job)["accuracy"] > 0
        assert train(server.api, "mixed", model="mixed-tree", **QUICK)["version"] == 2


def test_the_newest_stored_database_has_every_algorithm():
    newest = Path(__file__).parents[1] / "stored" / f"{RELEASES[-1]}.json"
    assert {f"mixed-{name}" for name in get_args(Algorithm)} <= {
        *json.loads(newest.read_text())["models"]
    }


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_a_backup_of_a_busy_server_restores_even_after_a_newer_release(server, api, tmp_path):
    job, copy = train(api, upload(api, TICKETS), **QUICK), tmp_path / "copy.db"
    command = [server.command[0], "backup", copy]
    with subprocess.Popen(command, env=server.environment) as backup:
        while backup.poll() is None:
            ok(api.delete(f"/v1/corpora/{upload(api, TICKETS)}"), 204)
    assert backup.returncode == 0
    again = subprocess.run(command, env=server.environment, capture_output=True, text=True)
    assert (again.returncode, "exists" in again.stderr) == (1, True)

    other = restored(tmp_path / "restored", copy.read_bytes())
    with other.session() as session:
        assert session.scalar(text("PRAGMA auto_vacuum")) == 2
        session.execute(text("UPDATE alembic_version SET version_num = 'from-the-future'"))
    with other:
        assert predict(other.api, job, ["refund"]) == predict(api, job, ["refund"])
        train(other.api, job["corpus"], **QUICK)


def test_a_newer_model_format_is_refused_clearly(server, api, monkeypatch):
    job = train(api, corpus := upload(api, TICKETS), **QUICK)
    train(api, corpus, model=job["model"], **QUICK)
    with server.database() as database:
        with database.read() as session:
            stored = blobs.load(
                session, find_version(session, model=job["model"], number=2).file_id
            )
        model = storage.load(stored)
        monkeypatch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        newer = blobs.store(database, io.BytesIO(storage.dump(model)))
        with database.write() as session:
            find_version(session, model=job["model"], number=2).file_id = newer
    ok(api.put(f"/v1/models/{job['model']}/aliases/seen", json={"version": 1}))  # workers reread
    reply = api.post(f"/v1/models/{job['model']}/predict", json={"inputs": ["a"], "version": 2})
    problem = refused(reply, 503)
    assert problem["code"] == "newer_model_format"
    assert "Upgrade" in problem["detail"]
    ok(api.delete(f"/v1/models/{job['model']}"), 204)
