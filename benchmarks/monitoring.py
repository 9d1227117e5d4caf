"""What monitoring costs the serving benchmark: the same model, with all of it and with none.

    python -m benchmarks.monitoring [--sets banking77 adult] [--seconds 2] [--rounds 3]

The monitored server counts requests, traffic and drift. Every second it is also scraped, and polled
for its summary, traffic and drift. Exits with 1 if that ever costs 15% of the throughput.
"""

import sys
import time
from contextlib import nullcontext
from statistics import median

import psutil

from benchmarks.harness import TEXT_SETS, arguments, rows_of, show, sortal
from benchmarks.serving import BULK, load, on_first_core
from drills.traffic import AS_SHIPPED, repeating
from tests.server import Server

MOST_COST = 0.15


def rate(server, model, inputs, size, seconds, *, is_polled):
    """Inputs for each second of the server's processor, so that other programs matter less."""
    path = f"/v1/models/{model}"

    def poll():
        for polled in ("/metrics", "/v1/summary", f"{path}/traffic", f"{path}/drift"):
            server.api.get(polled).raise_for_status()

    process = psutil.Process(server.process.pid)
    with on_first_core([process]), repeating(poll, pause=1) if is_polled else nullcontext():
        used, started = sum(process.cpu_times()[:2]), time.monotonic()
        answered, _ = load(f"{server.url}{path}/predict", inputs, size, seconds, format="objects")
        share = (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - started)
    return answered / share


def main():
    parser = arguments(__doc__, ("banking77", "adult"))
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    asked, rows, costs = parser.parse_args(), [], []
    with sortal(**AS_SHIPPED) as service:
        full = service.server
        bare = Server(full.folder / "bare", "--no-worker", **full.settings)
        bare.command[:1] = [sys.executable, "-m", "benchmarks.unmonitored"]
        with bare:
            for name in asked.sets:
                spec = {"algorithm": "logistic", "params": {"lambda": 1e-5}}
                job, _ = service.timed(service.corpus(name), validation={"folds": 2}, **spec)
                test = rows_of(name, "test")
                inputs = test["text"].to_list() if name in TEXT_SETS else test.to_dicts()[:3000]
                for size in (1, BULK):
                    pairs = [
                        [
                            rate(
                                each,
                                job["model"],
                                inputs,
                                size,
                                asked.seconds,
                                is_polled=each is full,
                            )
                            for each in (bare, full)
                        ]
                        for _ in range(asked.rounds)
                    ]
                    costs.append(median(1 - after / before for before, after in pairs))
                    before, after = map(median, zip(*pairs, strict=True))
                    rows.append(
                        {"corpus": name, "inputs a request": size, "without": f"{before:,.0f}"}
                        | {"with": f"{after:,.0f}", "cost": f"{costs[-1]:.1%}"}
                    )
    show("Inputs a second of processor time", rows)
    sys.exit(max(costs) >= MOST_COST)


if __name__ == "__main__":
    main()
