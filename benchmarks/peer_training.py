"""A peer's training, in a process that can be stopped when it has taken long enough.

The process prints a line once it has its data, and then its seconds and its held-out score.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time

import joblib

from benchmarks import peers
from benchmarks.harness import Absent, rows_of


def timed(command, patience):
    """The seconds taken and the score; or `patience` and None, if it was stopped."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as peer:
        try:
            peer.stdout.readline()
            if peer.wait(patience):
                raise Absent("the peer failed, as it says above")
            return map(float, peer.stdout.readline().split())
        except subprocess.TimeoutExpired:
            return patience, None
        finally:
            if peer.poll() is None:
                os.killpg(peer.pid, signal.SIGKILL)


def scikit_learn(estimator, name, patience):
    with tempfile.NamedTemporaryFile() as file:
        joblib.dump(estimator, file.name)
        return timed([sys.executable, "-m", "benchmarks.peer_training", file.name, name], patience)


def _fit(path, name):
    estimator = joblib.load(path)
    rows_of(name)
    # Sortal's job runner is warm too.
    joblib.Parallel(-1)(joblib.delayed(peers.vectoriser)("count") for _ in range(8))
    print(flush=True)
    started = time.perf_counter()
    peers.fit(estimator, name)
    score = estimator.best_score_ if hasattr(estimator, "cv") else estimator[-1].oob_score_
    print(time.perf_counter() - started, abs(score), flush=True)


if __name__ == "__main__":
    _fit(*sys.argv[1:])
