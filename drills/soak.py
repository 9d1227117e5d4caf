"""Steady mixed load, to show that no process's memory or open files keep growing."""

import time
from collections import Counter, defaultdict
from statistics import median

import psutil

from drills.traffic import documents, megabytes, repeating
from tests.calls import ok, predict, refused, train, upload
from tests.server import AS_SHIPPED, Server

ALGORITHMS = ("logistic", "naive_bayes", "forest", "tree", "auto")


def drill(folder, database_url, *, seconds):
    with Server(folder, database_url=database_url, **AS_SHIPPED) as server:
        api, rows, done = server.api, documents(1000), Counter()
        texts = [row["text"] for row in rows]
        serving = train(api, upload(api, rows))

        def predict_some():
            for size in (1,) * 50 + (256,):
                done["documents"] += len(predict(api, serving, texts[:size]))
            refused(api.post(f"/v1/models/{serving['model']}/predict", json={"inputs": [1]}))

        def churn():
            corpus = upload(api, rows)
            job = train(api, corpus, algorithm=ALGORITHMS[done["jobs"] % len(ALGORITHMS)])
            predict(api, job, texts[:1])
            api.get("/metrics").raise_for_status()
            ok(api.delete(f"/v1/models/{job['model']}"), 204)
            ok(api.delete(f"/v1/corpora/{corpus}"), 204)
            done["jobs"] += 1

        memory, files = defaultdict(list), defaultdict(list)
        with repeating(predict_some, predict_some, churn):
            for _ in range(seconds):
                time.sleep(1)
                for role, process in _roles(server).items():
                    memory[role].append(megabytes(process))
                    files[role].append(process.num_fds())
    yield "documents scored", done["documents"], None
    yield "models trained and deleted", done["jobs"], None
    for role, samples in memory.items():
        yield f"{role}: memory in the last quarter, MB", _quarter(samples, 3), None
        yield "  growth since the second quarter, %", _growth(samples), 5
        yield "  growth in open files", _quarter(files[role], 3) - _quarter(files[role], 1), 10


def _roles(server):
    (runner,) = server.processes("app.jobs.runner")
    (trainer,) = server.processes("app.jobs.child")
    return {"worker": psutil.Process(server.process.pid), "runner": runner, "trainer": trainer}


def _quarter(samples, which):
    size = len(samples) // 4
    return median(samples[which * size : (which + 1) * size])


def _growth(samples):
    return 100 * (_quarter(samples, 3) / _quarter(samples, 1) - 1)
