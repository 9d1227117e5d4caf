"""Kill processes at random under mixed load, then look for anything lost, doubled or partial."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress

import httpx
import psutil

from drills.traffic import documents, repeating
from tests.calls import QUICK, finished, ok, train, unique, upload
from tests.server import AS_SHIPPED, Server, is_alive

PARTS = {"trainer": "app.jobs.child", "runner": "app.jobs.runner", "worker": "app.runtime.worker"}
VICTIMS = [*PARTS, "trainer", "first process", "every process", "SIGTERM"]
BASE_ROWS = 1000


class Callers:
    """They retry as real callers should, and remember what was acknowledged."""

    def __init__(self, server):
        self.api, self.log = server.client(), server.log
        self.base = upload(self.api, documents(BASE_ROWS))
        self.model = train(self.api, self.base, **QUICK)["model"]
        self.path = f"/v1/models/{self.model}"
        self.corpora, self.deleted, self.jobs = [], [], 1
        self.appends, self.production, self.predictions, self.wrong = 0, 1, 0, 0

    def persist(self, method, path, body=None):
        headers, deadline = {"Idempotency-Key": unique()}, time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                reply = self.api.request(method, path, json=body, headers=headers)
                if reply.status_code not in (429, 503):
                    break
            time.sleep(0.1)
        is_done = reply.status_code == 409 and reply.json()["code"] == "already_done"
        is_gone = reply.status_code == 404 and method == "DELETE"
        assert reply.is_success or is_done or is_gone, f"{reply.text}\n{self.tracebacks()}"
        return reply

    def tracebacks(self):
        """The log goes with the drill's folder."""
        return [line for line in self.log.read_text().splitlines() if '"traceback"' in line]

    def change_corpora(self):
        name = unique()
        self.persist("POST", "/v1/corpora", {"name": name, "documents": documents(200)})
        self.corpora.append(name)
        self.persist("POST", f"/v1/corpora/{self.base}/rows", {"documents": documents(1)})
        self.appends += 1
        if self.appends % 3 == 0:
            self.deleted.append(self.corpora.pop(0))
            self.persist("DELETE", f"/v1/corpora/{self.deleted[-1]}")

    def retrain(self):
        if self.persist("GET", "/v1/jobs?status=queued").json()["total"] < 3:
            algorithm = ("logistic", "forest", "naive_bayes")[self.jobs % 3]
            body = {"corpus": self.base, "model": self.model, "algorithm": algorithm}
            self.persist("POST", "/v1/jobs", body)
            self.jobs += 1

    def promote(self):
        model = self.persist("GET", self.path).json()
        self.wrong += model["aliases"]["production"] != self.production
        self.production = model["versions"][-1]["version"]
        self.persist("PUT", f"{self.path}/aliases/production", {"version": self.production})

    def predict(self, version=None):
        body = {"inputs": ["c3 d3"], "version": version}
        reply = self.persist("POST", f"{self.path}/predict", body).json()
        self.wrong += reply["predictions"][0]["label"] != "class 3"
        self.predictions += 1


def drill(folder, database_url, *, kills, seed):
    draw, struck, orphans = random.Random(seed), Counter(), 0
    # Attempts are not to run out here, so that every job must succeed in the end.
    settings = AS_SHIPPED | {
        "log_level": "debug",
        "job_attempts": kills + 1,
        "job_lease_seconds": 5,
    }
    with Server(folder, "--workers", "2", database_url=database_url, **settings) as server:
        callers = Callers(server)
        steps = (callers.change_corpora, callers.retrain, callers.promote, callers.predict)
        with repeating(*steps, pause=0.2):
            while struck.total() - struck["SIGTERM"] < kills:  # an orderly stop is no kill
                time.sleep(draw.uniform(0.2, 4))
                victim = draw.choice(VICTIMS)
                if victim not in PARTS:
                    orphans += _restart(server, victim)
                elif living := server.processes(PARTS[victim]):
                    orphans += _survivors(_kill(draw.choice(living)))
                else:
                    continue
                struck[victim] += 1
        for victim, count in sorted(struck.items()):
            yield f"kills: {victim}", count, None
        yield "orphaned processes", orphans, 0
        yield from _audit(callers)


def _kill(process):
    """Return the processes that must end with it."""
    with suppress(psutil.NoSuchProcess):
        children = process.children(recursive=True)
        process.kill()
        return children
    return []


def _restart(server, victim):
    family = server.processes()
    server.stop(signal.SIGTERM if victim == "SIGTERM" else signal.SIGKILL)
    for process in family if victim == "every process" else ():
        _kill(process)
    orphans = _survivors(family)
    server.start()
    return orphans


def _survivors(processes):
    deadline = time.monotonic() + 10
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    orphans = list(filter(is_alive, processes))
    for orphan in orphans:
        _kill(orphan)
    return len(orphans)


def _listed(api, path):
    items = []
    while page := ok(api.get(path, params={"limit": 1000, "offset": len(items)}))["items"]:
        items += page
    return items


def _audit(callers):
    api = callers.api
    jobs = [finished(api, job) for job in _listed(api, "/v1/jobs")]
    rows = {corpus["name"]: corpus["rows"] for corpus in _listed(api, "/v1/corpora")}
    expected = dict.fromkeys(callers.corpora, 200) | {callers.base: BASE_ROWS + callers.appends}
    unreadable = sum(api.get(f"/v1/corpora/{name}/rows").is_error for name in rows)
    versions = {v["version"]: v["job_id"] for v in _listed(api, f"{callers.path}/versions")}
    for number in versions:
        unreadable += api.get(f"{callers.path}/versions/{number}/metrics").is_error
        callers.predict(number)
    made = {job["version"]: job["id"] for job in jobs}
    yield "uploads acknowledged, and as many appends", callers.appends, None
    yield "jobs acknowledged", callers.jobs, None
    yield "jobs that ran more than once", sum(job["attempts"] > 1 for job in jobs), None
    yield "predictions", callers.predictions, None
    yield "corpora lost, undeleted or with the wrong rows", len(rows.items() ^ expected.items()), 0
    yield "jobs lost or doubled", abs(len(jobs) - callers.jobs), 0
    yield "jobs that did not succeed", sum(job["status"] != "succeeded" for job in jobs), 0
    yield "versions that do not match a job", len(versions.items() ^ made.items()), 0
    yield "corpora or metrics that cannot be read", unreadable, 0
    yield "wrong predictions and lost promotions", callers.wrong, 0
