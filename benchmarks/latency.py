"""The slowest hundredth of predictions beside other work, and a worker's memory and start.

    python -m benchmarks.latency [--seconds 4] [--rounds 3]

One document a request at 16 connections, to logistic regression on banking77. The worker has the
first core and wrk the second; a job may use both. Exits with 1 if a bar is missed.
"""

import time
from contextlib import contextmanager, nullcontext
from statistics import median

import orjson
import psutil

from benchmarks.harness import Bars, inputs_of, options, show, sortal
from benchmarks.load import in_format, load, on_first_core
from benchmarks.serving import SLOWEST_P99, spec_of
from drills.traffic import megabytes, repeating
from tests.calls import eventually, ok, read_job, submit

MOST_SLOWING, MOST_MEGABYTES, SLOWEST_START = 3, 300, 3
LARGE_REQUEST = 10_000


@contextmanager
def training(service):
    job = ok(submit(service.api, service.corpus("imdb"), algorithm="forest"), 202)
    eventually(lambda: read_job(service.api, job)["stage"] == "validating")
    yield
    assert read_job(service.api, job)["status"] == "running", "the job ended too soon to count"
    ok(service.api.post(f"/v1/jobs/{job['id']}/cancel"))


def large_requests(service, url, inputs):
    body = orjson.dumps({"inputs": (inputs * LARGE_REQUEST)[:LARGE_REQUEST]})

    def send():
        with service.api.stream("POST", url, content=body) as reply:
            assert sum(map(len, reply.raise_for_status().iter_raw())) > LARGE_REQUEST

    return repeating(send)


def beside_other_work(service, model, asked, bars):
    url, inputs = f"{service.server.url}/v1/models/{model}/predict", inputs_of("banking77")
    rows, idle = [], None
    for name, other_work in {
        "nothing": nullcontext,
        f"requests of {LARGE_REQUEST:,} documents": lambda: large_requests(service, url, inputs),
        "a job on both cores": lambda: training(service),
    }.items():
        with other_work(), on_first_core([psutil.Process(service.server.process.pid)]):
            sent = url, inputs, 1, asked.seconds, in_format("objects")
            rate, p99 = map(median, zip(*(load(*sent) for _ in range(asked.rounds)), strict=True))
        bars.at_most(f"p99 beside {name}", p99, MOST_SLOWING * idle if idle else SLOWEST_P99)
        idle = idle or p99
        rows.append(
            {"beside": name, "requests/s": f"{rate:,.0f}", "p99, ms": f"{p99:.1f}"}
            | {"times idle": f"{p99 / idle:.1f}"}
        )
    return rows


def after_a_restart(server, job, bars):
    server.stop()
    started = time.perf_counter()
    server.start()
    ready = bars.at_most("a restart", time.perf_counter() - started, SLOWEST_START)
    url = f"{server.url}/v1/models/{job['model']}/predict"
    load(url, inputs_of("banking77"), 1, 2, in_format("objects"))
    size = bars.at_most("memory", megabytes(psutil.Process(server.process.pid)), MOST_MEGABYTES)
    ok(server.api.delete(f"/v1/models/{job['model']}"), 204)
    return {"ready, s": f"{ready:.1f}", "worker under load, MB": f"{size:.0f}"}


def main():
    parser = options(__doc__)
    parser.add_argument("--seconds", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    asked, bars, starts = parser.parse_args(), Bars(), []
    with sortal() as service:
        for toy in ok(service.api.get("/v1/models"))["items"]:
            ok(service.api.delete(f"/v1/models/{toy['name']}"), 204)
        for model in ("logistic", "auto", "forest"):
            job, _ = service.timed(service.corpus("banking77"), **spec_of(model, "banking77"))
            if model == "logistic":
                show("Latency", beside_other_work(service, job["model"], asked, bars))
            starts.append({"model": model} | after_a_restart(service.server, job, bars))
    show("A restart with one model", starts)
    bars.exit()


if __name__ == "__main__":
    main()
