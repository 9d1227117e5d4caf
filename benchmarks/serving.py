"""Serving speed beside FastAPI + scikit-learn: one core for the server, and one for wrk.

    python -m benchmarks.serving [--sets banking77] [--seconds 5]

Every class's posterior is returned, and Sortal checks a key. Exits with 1 if it is ever the slower.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import joblib
import psutil
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks import peers
from benchmarks.harness import arguments, rows_of, show, sortal
from tests.calls import eventually
from tests.server import KEY, free_port

CONNECTIONS, BULK = 16, 256
# Cycles through the bodies in a file, so that no reply could be cached.
SCRIPT = """
local requests, turn = {}, 0
function init(arguments)
  local headers = {["Content-Type"] = "application/json"}
  headers["Authorization"] = "Bearer " .. arguments[2]
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, headers, body)
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
"""


def load(url, texts, size, seconds, **options):
    """Documents a second and the 99th percentile of latency: the better of two runs."""
    return max(two_runs(url, texts, size, seconds, **options))


def two_runs(url, texts, size, seconds, **options):
    bodies = ({"inputs": texts[i : i + size]} | options for i in range(0, len(texts) - size, size))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "load.lua").write_text(SCRIPT)
        Path(folder, "bodies").write_text("\n".join(map(json.dumps, bodies)))
        command = (
            f"taskset -c 1 wrk -t1 -c{CONNECTIONS} -d{seconds}s --timeout 10s --latency -s load.lua"
        )
        runs = []
        for _ in range(2):
            said = subprocess.check_output(
                [*command.split(), url, "--", "bodies", KEY], cwd=folder, text=True
            )
            if "Non-2xx" in said or "Socket errors" in said:
                raise RuntimeError(said)
            rate = float(re.search(r"Requests/sec:\s+(\S+)", said)[1])
            runs.append((rate * size, re.search(r"99%\s+(\S+)", said)[1]))
    return runs


@contextmanager
def on_first_core(processes):
    def pin(cores):
        for process in processes:
            for thread in process.threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, cores)

    pin({0})
    yield
    pin(os.sched_getaffinity(0))


@contextmanager
def peer_serving(model):
    port = free_port()
    url = f"http://127.0.0.1:{port}/predict"

    def answers():
        with suppress(httpx.TransportError):
            return httpx.post(url, json={"inputs": ["ready?"]}).is_success

    with tempfile.NamedTemporaryFile() as file:
        joblib.dump(model, file.name)
        command = (
            f"uvicorn benchmarks.peer_server:app --host 127.0.0.1 --port {port} --log-level error"
        )
        environment = os.environ | {"PEER_MODEL": file.name}
        with subprocess.Popen(
            ["taskset", "-c", "0", sys.executable, "-m", *command.split()], env=environment
        ) as peer:
            try:
                eventually(answers)
                yield url
            finally:
                peer.terminate()


def contests(name):
    """Sortal's job, scikit-learn's model, and the requests: their size and Sortal's format."""
    penalty = {"lambda": 1 / (30 * len(rows_of(name)))}
    logistic = peers.pipeline(name, "tfidf", LogisticRegression(C=30, max_iter=1000))
    yield (
        {"algorithm": "logistic", "params": penalty},
        logistic,
        [(1, "objects"), (BULK, "arrays"), (BULK, "objects")],
    )
    yield {"algorithm": "auto"}, logistic, [(1, "objects")]
    forest = peers.pipeline(name, "binary", RandomForestClassifier(100))
    yield (
        {"algorithm": "forest", "params": {"trees": 100, "mtry": "sqrt"}},
        forest,
        [(1, "objects")],
    )


def main():
    parser = arguments(__doc__, ("banking77",))
    parser.add_argument("--seconds", type=int, default=5)
    asked, rows, ratios = parser.parse_args(), [], []
    with sortal() as service:
        root = psutil.Process(service.server.process.pid)
        for name in asked.sets:
            texts = rows_of(name, "test")["text"].to_list()
            for spec, model, requests in contests(name):
                job, _ = service.timed(service.corpus(name), **spec)
                url = f"{service.server.url}/v1/models/{job['model']}/predict"
                with (
                    peer_serving(peers.fit(model, name)) as peer,
                    on_first_core([root, *root.children(True)]),
                ):
                    for size, form in requests:
                        ours, latency = load(url, texts, size, asked.seconds, format=form)
                        theirs, _ = load(peer, texts, size, asked.seconds)
                        ratios.append(ours / theirs)
                        rows.append(
                            {
                                "model": spec["algorithm"],
                                "corpus": name,
                                "request": f"{size}, as {form}",
                            }
                            | {"Sortal": f"{ours:,.0f}", "p99": latency, "peer": f"{theirs:,.0f}"}
                            | {"ratio": f"{ratios[-1]:.1f}"}
                        )
    show("Documents a second", rows)
    sys.exit(min(ratios) < 1)


if __name__ == "__main__":
    main()
