"""Several workers and replicas behave as one server."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from tests.api.corpora.shortcuts import column, documents, rows, send_rows
from tests.calls import (
    QUICK,
    TICKETS,
    eventually,
    measured,
    new_key,
    ok,
    predict,
    refused,
    train,
    upload,
)
from tests.server import POSTGRES_URL, Server, empty_database, is_alive

WORKER = "app.runtime.worker"


@pytest.fixture(scope="module")
def pair(engine, tmp_path_factory):
    with (
        empty_database(engine) as url,
        Server(tmp_path_factory.mktemp("pair"), "--workers", "2", database_url=url) as server,
    ):
        yield server


def on_each_worker(server, request):
    """Pausing one worker leaves the other to accept the connection."""
    results = []
    for other in server.processes(WORKER):
        other.suspend()
        try:
            results.append(request())
        finally:
            other.resume()
    assert len(results) == 2
    return results


def answering(api, job):
    return ok(api.post(f"/v1/models/{job['model']}/predict", json={"inputs": ["a"]}))["version"]


def test_concurrent_appends_all_survive(pair):
    name = upload(pair.api, documents())

    def append(number):
        return ok(send_rows(pair.api, name, documents([(f"text {number}", "new")])), 201)

    with ThreadPoolExecutor(6) as pool:
        versions = sorted(corpus["version"] for corpus in pool.map(append, range(18)))
    assert versions == list(range(2, 20))
    assert [row["row"] for row in rows(pair.api, name)] == list(range(1, 23))
    assert set(column(pair.api, name, "text")[4:]) == {f"text {n}" for n in range(18)}


def test_traffic_adds_up_over_workers_and_survives_a_restart(pair):
    def counted():
        summary = ok(pair.api.get("/v1/summary"))
        routes = [r for r in summary["server"]["routes"] if r["route"].endswith("/predict")]
        assert all(0 < route["p50_seconds"] <= route["p99_seconds"] for route in routes)
        return summary["server"]["predictions"], sum(r["total"] for r in routes), summary["models"]

    before, caller = counted(), pair.client()
    job = train(pair.api, upload(pair.api, TICKETS), **QUICK)
    for _ in range(100):
        predict(caller, job, ["a private refund"])
    assert [now - then for now, then in zip(counted(), before, strict=True)] == [100, 100, 1]
    assert ok(pair.api.get("/v1/summary"))["jobs"]["durations"][0]["kind"] == "train"
    predict(pair.api, job, ["a private refund"])
    pair.stop()
    assert not any(b"private" in path.read_bytes() for path in pair.folder.rglob("*.*"))
    pair.start()
    assert ok(pair.api.get(f"/v1/models/{job['model']}/traffic"))["classes"] == {"billing": 101}


def test_every_worker_follows_a_change_at_once(pair):
    api, corpus = pair.client(), upload(pair.api, TICKETS)
    job = train(api, corpus, **QUICK)
    assert on_each_worker(pair, lambda: answering(api, job)) == [1, 1]
    train(api, corpus, model=job["model"], **QUICK)
    with ThreadPoolExecutor(2) as threads:
        traffic = threads.map(lambda _: answering(api, job), range(100))
        ok(api.put(f"/v1/models/{job['model']}/aliases/production", json={"version": 2}))
        assert set(traffic) <= {1, 2}
    assert on_each_worker(pair, lambda: answering(api, job)) == [2, 2]

    ok(api.delete(f"/v1/models/{job['model']}"), 204)
    train(api, corpus, model=job["model"], **QUICK)
    assert on_each_worker(pair, lambda: answering(api, job)) == [3, 3]

    key = new_key(api, "read")
    reader = pair.client(key["key"])
    assert on_each_worker(pair, lambda: reader.get("/v1/jobs").status_code) == [200, 200]
    ok(api.delete(f"/v1/keys/{key['id']}"), 204)
    assert on_each_worker(pair, lambda: reader.get("/v1/jobs").status_code) == [401, 401]


def test_counters_add_up_across_workers_and_outlive_one(pair):
    api = pair.client()
    job = train(api, upload(api, TICKETS), **QUICK)
    on_each_worker(pair, lambda: [answering(api, job) for _ in range(50)])

    def counted():
        return measured(api, "sortal_predictions_total", model=job["model"])

    assert [counted() for _ in range(10)] == [100] * 10
    saved = {int(path.name.split("-")[0]) for path in pair.scratch.glob("metrics/*")}
    assert saved == {pair.process.pid, *(worker.pid for worker in pair.processes(WORKER))}
    pair.processes(WORKER)[0].kill()
    eventually(lambda: measured(api, "sortal_process_restarts_total", role="worker") == 1)
    assert on_each_worker(pair, lambda: answering(api, job)) == [1, 1]
    assert counted() == 102


def test_killing_the_first_process_leaves_no_orphan_and_no_litter(pair):
    family, scratch = pair.processes(), pair.scratch
    pair.stop(signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, family)))
    pair.start()
    assert not scratch.exists()


@contextmanager
def database_away(url):
    name = make_url(url).database
    with psycopg.connect(POSTGRES_URL, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
            admin.execute(query, [name])
            yield
        finally:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@pytest.mark.parametrize("engine", ["postgresql"], indirect=True)
def test_replicas_share_everything_and_ride_out_the_database(tmp_path, database_url):
    common = {"database_url": database_url, "api_key": None}
    with (
        Server(tmp_path / "a", **common) as patient,
        Server(tmp_path / "b", "--no-worker", key_check_grace_seconds=2, **common) as strict,
    ):
        key = (tmp_path / "a/data/api-key").read_text().strip()
        assert not (tmp_path / "b/data").exists()
        first, second = patient.client(key), strict.client(key)
        corpus = upload(second, TICKETS)
        job = train(second, corpus, **QUICK)
        expected = predict(second, job, ["refund"])
        assert predict(first, job, ["refund"]) == expected

        made = new_key(first, "read")
        ok(strict.client(made["key"]).get("/v1/jobs"))
        ok(first.delete(f"/v1/keys/{made['id']}"), 204)
        eventually(lambda: strict.client(made["key"]).get("/v1/jobs").status_code == 401)

        with database_away(database_url):
            eventually(lambda: second.get("/readyz").status_code == 503)
            unchecked = second.post(f"/v1/models/{job['model']}/predict", json={"inputs": ["a"]})
            assert refused(unchecked, 503)["code"] == "keys_unchecked"
            assert predict(first, job, ["refund"]) == expected
            ok(first.get("/readyz"))
            assert measured(first, "sortal_database_up") == 0
            away = first.get("/v1/jobs")
            assert refused(away, 503)["code"] == "database_unavailable"
            assert "retry-after" in away.headers
        eventually(lambda: second.get("/readyz").status_code == 200)
        train(second, corpus, **QUICK)
