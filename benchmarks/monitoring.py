"""What monitoring costs the serving benchmark: the same model, with all of it and with none.

    python -m benchmarks.monitoring [--sets banking77 adult] [--seconds 4] [--rounds 3]

The monitored server counts requests, traffic and drift. Every two seconds it is also scraped, and
polled for its summary, traffic and drift. Exits with 1 if that costs 15% of the throughput.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil

from benchmarks.harness import arguments, inputs_of, show, sortal
from benchmarks.load import BULK, in_format, load, on_first_core
from drills.traffic import repeating
from tests.server import AS_SHIPPED, Server

MOST_COST, POLL_SECONDS = 0.15, 2


def rate(server, model, inputs, size, seconds):
    """Inputs for each second of the server's processor time."""
    process, url = psutil.Process(server.process.pid), f"{server.url}/v1/models/{model}/predict"
    used = sum(process.cpu_times()[:2])
    run = load(url, inputs, size, seconds, in_format("objects"))
    return run.rate * seconds / (sum(process.cpu_times()[:2]) - used)


def side_by_side(bare, full, model, *sent):
    """Both at once on one core, so that whatever else the machine does slows them alike."""
    paths = "/metrics", "/v1/summary", f"/v1/models/{model}/traffic", f"/v1/models/{model}/drift"

    def poll():
        for path in paths:
            full.api.get(path).raise_for_status()

    with (
        on_first_core([psutil.Process(server.process.pid) for server in (bare, full)]),
        repeating(poll, pause=POLL_SECONDS),
        ThreadPoolExecutor(2) as threads,
    ):
        return list(threads.map(lambda server: rate(server, model, *sent), (bare, full)))


def main():
    parser = arguments(__doc__, ("banking77", "adult"))
    parser.add_argument("--seconds", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    asked, rows, costs = parser.parse_args(), [], []
    with sortal(**AS_SHIPPED) as service:
        # Both are new, and share the database of the server that trains.
        folder, settings = service.server.folder, service.server.settings
        bare, full = (Server(folder / side, "--no-worker", **settings) for side in "ab")
        bare.command[:1] = [sys.executable, "-m", "benchmarks.unmonitored"]
        with bare, full:
            for name in asked.sets:
                spec = {"algorithm": "logistic", "params": {"lambda": 1e-5}}
                job, _ = service.timed(service.corpus(name), validation={"folds": 2}, **spec)
                inputs = inputs_of(name)
                for size in (1, BULK):
                    pairs = [
                        side_by_side(bare, full, job["model"], inputs, size, asked.seconds)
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
