"""The times and the memory that tests leave out, with the settings as shipped."""

import signal
import time

import psutil

from drills.traffic import documents, megabytes, repeating
from tests.calls import (
    QUICK,
    eventually,
    finished,
    measured,
    new_key,
    ok,
    predict,
    read_job,
    refused,
    submit,
    train,
    upload,
)
from tests.server import AS_SHIPPED, Server
from tests.wire import Wire

CACHE_MEGABYTES = 20


def drill(folder, database_url):
    settings = AS_SHIPPED | {"database_url": database_url, "data_dir": folder / "data"}
    with Server(folder / "a", model_cache_bytes=CACHE_MEGABYTES << 20, **settings) as server:
        corpus = upload(server.api, documents(2000, classes=100))
        yield from _many_versions(server, corpus)
        with Server(folder / "b", "--workers", "2", "--no-worker", **settings) as replica:
            yield from _changes_spread(server, replica, corpus)
        yield from _waiting(server, corpus)
        yield from _too_many_probabilities(server)
        yield from _recovery(server, corpus)


def _seconds_until(condition):
    started = time.monotonic()
    eventually(condition)
    return time.monotonic() - started


def _many_versions(server, corpus):
    api, process = server.api, psutil.Process(server.process.pid)
    first = train(api, corpus, **QUICK)
    versions = [train(api, corpus, model=first["model"], **QUICK) for _ in range(199)]
    before, held = megabytes(process), 0
    for version in [first, *versions]:
        predict(api, version, ["c3"])
        held = max(held, measured(api, "sortal_model_cache_bytes"))
    size = sum(v["size_bytes"] for v in ok(api.get(f"/v1/models/{first['model']}"))["versions"])
    yield "200 versions: their files, MB", size / 2**20, None
    yield "  the most that the cache held, MB", held / 2**20, CACHE_MEGABYTES
    yield "  the worker's growth, MB", megabytes(process) - before, 2 * CACHE_MEGABYTES
    loads = measured(api, "sortal_model_loads_total")
    predict(api, first, ["c3"])
    yield "  reloads of production", measured(api, "sortal_model_loads_total") - loads, 0


def _changes_spread(server, replica, corpus):
    api, elsewhere = server.api, replica.client()
    model = train(api, corpus, **QUICK)["model"]
    train(api, corpus, model=model, **QUICK)
    answers = []

    def ask():
        asked_at = time.monotonic()
        reply = elsewhere.post(f"/v1/models/{model}/predict", json={"inputs": ["c3"]})
        answers.append((asked_at, reply.json().get("version")))

    with repeating(ask, ask):
        eventually(lambda: len(answers) > 100)
        ok(api.put(f"/v1/models/{model}/aliases/production", json={"version": 2}))
        moved_at = time.monotonic()
        time.sleep(2)
    lag = max(asked_at for asked_at, version in answers if version == 1) - moved_at
    yield "an alias moves: another replica's last old answer, s", max(lag, 0), 1
    yield "  failed requests", sum(version is None for _, version in answers), 0

    key = new_key(api, "read")
    reader = replica.client(key["key"])
    ok(reader.get("/v1/models"))
    ok(api.delete(f"/v1/keys/{key['id']}"), 204)
    lag = _seconds_until(lambda: all(reader.get("/v1/models").is_error for _ in range(10)))
    yield "a key is revoked: another replica refuses it after, s", lag, 3


def _held_job(server, corpus):
    (trainer,) = server.processes("app.jobs.child")
    trainer.suspend()
    job = ok(submit(server.api, corpus, **QUICK), 202)
    eventually(lambda: read_job(server.api, job)["status"] == "running")
    return job, trainer


def _waiting(server, corpus):
    job, trainer = _held_job(server, corpus)
    wires = [Wire(server).send("GET", f"/v1/jobs/{job['id']}?wait=120") for _ in range(500)]
    time.sleep(3)
    yield (
        "500 callers wait: a list takes, s",
        _seconds_until(lambda: server.api.get("/v1/jobs")),
        0.5,
    )
    yield "  the worker's threads", psutil.Process(server.process.pid).num_threads(), 100
    trainer.resume()
    yield "  not told of success", sum(w.reply()[1]["status"] != "succeeded" for w in wires), 0


def _too_many_probabilities(server):
    job = train(server.api, upload(server.api, documents(5000, classes=1000)), **QUICK)
    predict(server.api, job, ["c3"])
    path, body = f"/v1/models/{job['model']}/predict", {"inputs": ["c3 d3"] * 10_000}
    seconds = _seconds_until(lambda: refused(server.api.post(path, json=body), 413))
    yield "10,000 inputs x 1,000 classes are refused in, s", seconds, 0.5


def _recovery(server, corpus):
    job, trainer = _held_job(server, corpus)
    server.stop(signal.SIGKILL)
    trainer.kill()
    started = time.monotonic()
    server.start()
    yield "the service is killed mid-job: ready after, s", time.monotonic() - started, 3
    eventually(lambda: read_job(server.api, job)["attempts"] == 2)
    yield "  the job runs again after, s", time.monotonic() - started, 30
    yield "  jobs that then failed", int(finished(server.api, job)["status"] != "succeeded"), 0
