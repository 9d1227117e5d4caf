"""Processes die. A trainer that is paused stands in for one that is in the middle of a long job."""

import io
import signal
import subprocess
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from app import blobs
from app.db import now
from app.errors import Conflict
from app.jobs import queue
from app.jobs.tables import Job
from app.settings import Settings
from tests.calls import (
    QUICK,
    TICKETS,
    eventually,
    finished,
    measured,
    ok,
    predict,
    read_job,
    refused,
    submit,
    train,
    upload,
)
from tests.server import Server, is_alive
from tests.wire import Wire

TRAINER = "app.jobs.child"


def stuck_job(server, corpus):
    (trainer,) = eventually(lambda: server.processes(TRAINER))
    trainer.suspend()
    job = ok(submit(server.api, corpus, **QUICK), 202)
    eventually(lambda: read_job(server.api, job)["status"] == "running")
    return job, trainer


def test_a_job_outlives_its_trainer_its_runner_and_the_service(tmp_path, database_url):
    with Server(tmp_path, database_url=database_url, job_lease_seconds=2) as server:
        api, corpus = server.api, upload(server.api, TICKETS)
        job, trainer = stuck_job(server, corpus)
        trainer.kill()
        first = finished(api, job)
        assert (first["status"], first["attempts"], first["version"]) == ("succeeded", 2, 1)
        before = predict(api, first, ["refund my card"])

        job, trainer = stuck_job(server, corpus)
        server.processes("app.jobs.runner")[0].kill()
        trainer.resume()
        ok(api.get("/readyz"))
        assert finished(api, job)["status"] == "succeeded"
        assert not is_alive(trainer)
        assert measured(api, "sortal_process_restarts_total", role="runner") == 1
        assert measured(api, "sortal_runners") >= 1

        job, trainer = stuck_job(server, corpus)
        family = server.processes()
        trainer.kill()
        server.stop(signal.SIGKILL)
        eventually(lambda: not any(map(is_alive, family)))
        server.start()
        assert finished(api, job)["status"] == "succeeded"
        assert len(ok(api.get(f"/v1/models/{job['model']}"))["versions"]) == 1
        assert predict(api, first, ["refund my card"]) == before


def test_sigterm_finishes_requests_and_costs_no_attempt_but_kills_do(tmp_path):
    with Server(tmp_path, job_attempts=1) as server:
        corpus = upload(server.api, TICKETS)
        job, _ = stuck_job(server, corpus)
        waiting = Wire(server).send("GET", f"/v1/jobs/{job['id']}?wait=3000")
        body = b'{"name": "late", "scopes": ["read"]}'
        slow = Wire(server).begin("POST", "/v1/keys", {"Content-Length": len(body)}, body[:9])
        ok(server.api.get("/v1/jobs"))  # by now both have been accepted
        family = server.processes()
        server.process.terminate()
        assert waiting.reply()[0] == 200
        slow.connection.send(body[9:])
        assert slow.reply()[0] == 201
        assert server.process.wait(60) == 0
        assert not any(map(is_alive, family))

        server.start()
        ended = finished(server.api, job)
        assert (ended["status"], ended["attempts"]) == ("succeeded", 1)

        job, trainer = stuck_job(server, corpus)
        trainer.kill()
        ended = finished(server.api, job)
        assert (ended["status"], ended["error_code"]) == ("failed", "interrupted")
        refused(server.api.get(f"/v1/models/{job['model']}"), 404)


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ({"job_memory_bytes": 1 << 20}, "out_of_memory"),
        ({"job_timeout_seconds": 0.01}, "timed_out"),
    ],
)
def test_a_job_past_a_limit_fails_with_that_reason(tmp_path, limit, code):
    with Server(tmp_path, **limit) as server:
        job = ok(submit(server.api, upload(server.api, TICKETS), algorithm="forest"), 202)
        ended = finished(server.api, job)
        assert (ended["status"], ended["error_code"], ended["attempts"]) == ("failed", code, 1)
        assert f"SORTAL_{next(iter(limit)).upper()}" in ended["error"]
        ok(server.api.get("/readyz"))


def test_leases_pass_on_and_a_separate_worker_runs_and_tidies(tmp_path, database_url):
    settings = Settings()
    with Server(tmp_path, "--no-worker", database_url=database_url, max_queued_jobs=2) as server:
        api, corpus = server.api, upload(server.api, TICKETS)
        old, job = (ok(submit(api, corpus, **QUICK), 202) for _ in range(2))
        full = submit(api, corpus, **QUICK)
        assert (refused(full, 429)["code"], full.headers["retry-after"]) == ("queue_full", "5")
        assert server.processes() == []

        holders = []
        for _ in range(2):
            with server.session() as session:
                session.execute(update(Job).values(lease_ends_at=now() - timedelta(seconds=1)))
                queue.reclaim_expired(session, settings)
                holders.append(queue.claim(session, settings, ["train"]))
        late, current = holders
        assert late.id == current.id == old["id"]
        with server.session() as session:
            assert not queue.renew(session, settings, late, 0.5, "late")
            with pytest.raises(Conflict):
                queue.succeed(session, late)

        with server.database() as database:
            result, abandoned = (blobs.store(database, io.BytesIO(b"x")) for _ in range(2))
        with server.session() as session:
            ended = queue.succeed(session, current)
            ended.files, ended.finished_at = {"result": result}, now() - timedelta(days=31)
            blobs.publish(session, [result])
            session.execute(update(blobs.Blob).values(created_at=now() - timedelta(hours=2)))

        with subprocess.Popen([server.command[0], "worker"], env=server.environment) as worker:
            try:
                assert finished(api, job)["status"] == "succeeded"
                eventually(lambda: api.get(f"/v1/jobs/{old['id']}").status_code == 404)
                train(api, corpus, **QUICK)  # the corpus's own old blobs were spared
            finally:
                worker.terminate()
        assert worker.returncode == 0
        assert measured(api, "sortal_runners") == 0
        with server.session() as session:
            assert not session.scalar(
                select(func.count()).where(blobs.Blob.id.in_([result, abandoned]))
            )
