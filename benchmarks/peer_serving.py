"""Starting the other model servers: on the first core, on loopback, and with no access log."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import joblib
import numpy as np

from benchmarks.harness import Absent, rows_of
from tests.calls import eventually
from tests.server import free_port

# It pins an older FastAPI, so it has an environment of its own.
MLSERVER = Path(__file__).parents[1] / ".mlserver" / "bin" / "mlserver"


class Peer(NamedTuple):
    url: str
    body: Callable


def save_pipeline(pipeline, path):
    if hasattr(pipeline[-1], "coef_"):  # or SciPy copies it on every call
        pipeline[-1].coef_ = np.asfortranarray(pipeline[-1].coef_)
    joblib.dump(pipeline, path)
    return path


def save_fasttext(name, path):
    """With the settings that its tutorial ends on, but for a softmax over all classes."""
    if importlib.util.find_spec("fasttext") is None:
        raise Absent("fastText is not installed; `make bench` installs it")
    import fasttext

    rows = rows_of(name).sample(fraction=1, shuffle=True, seed=0).select("label", "text").rows()
    lines = path.with_suffix(".txt")
    lines.write_text("".join(f"__label__{label} {spaced(text)}\n" for label, text in rows))
    settings = {"lr": 1.0, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50}
    fasttext.train_supervised(str(lines), verbose=0, **settings).save_model(str(path))
    return path


def spaced(text):
    return " ".join(re.findall(r"\w+|\S", text.lower()))


def fastapi(path):
    port = free_port()
    command = f"uvicorn benchmarks.peer_server:app --host 127.0.0.1 --port {port} --log-level error"
    peer = Peer(f"http://127.0.0.1:{port}/predict", lambda inputs: {"inputs": inputs})
    return _running([sys.executable, "-m", *command.split()], peer, PEER_MODEL=str(path))


def mlserver(path):
    if not MLSERVER.exists():
        raise Absent("MLServer is not installed; `make bench` installs it")
    ports = {f"{name}_port": free_port() for name in ("http", "grpc", "metrics")}
    settings = {"host": "127.0.0.1", "parallel_workers": 0, "debug": False} | ports
    model = {
        "name": "peer",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": path.name},
        "max_batch_size": 16,
        "max_batch_time": 0.005,
    }
    folders = {"metrics_dir": str(path.parent / "metrics")}
    path.with_name("settings.json").write_text(json.dumps(settings | folders))
    path.with_name("model-settings.json").write_text(json.dumps(model))

    def body(texts):
        tensor = {"name": "text", "shape": [len(texts)], "datatype": "BYTES", "data": texts}
        return {
            "parameters": {"content_type": "str"},
            "inputs": [tensor],
            "outputs": [{"name": "predict_proba"}],
        }

    peer = Peer(f"http://127.0.0.1:{ports['http_port']}/v2/models/peer/infer", body)
    return _running([MLSERVER, "start", path.parent], peer, cwd=path.parent)


@contextmanager
def _running(command, peer, cwd=None, **variables):
    def listens():
        assert process.poll() is None, f"{command} ended"
        with suppress(httpx.TransportError):
            return httpx.get(peer.url)

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": cwd}
    pinned = ["taskset", "-c", "0", *command]
    with subprocess.Popen(pinned, env=os.environ | variables, **quiet) as process:
        try:
            eventually(listens)
            yield peer
        finally:
            process.terminate()
