"""Serving speed beside other servers: one core for the server, and one for wrk.

    python -m benchmarks.serving [--seconds 3] [--rounds 3] [--only forest]

Every class's posterior is returned. Sortal checks a key, and records metrics and drift. The two
sides take turns, and each keeps its best round. Exits with 1 if a bar is missed.
"""

import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks import peer_serving, peers
from benchmarks.harness import Absent, Bars, inputs_of, options, rows_of, show, sortal
from benchmarks.load import BULK, in_format, load, on_first_core
from tests.calls import eventually, ok, version_path

COST, SLOWEST_P99, LARGEST_FOREST = 30, 5, 1 / 20


class Contest(NamedTuple):
    model: str
    corpus: str
    size: int
    form: str
    peer: str
    bar: float


CONTESTS = (
    Contest("logistic", "banking77", 1, "objects", "FastAPI + fastText", 2),
    Contest("logistic", "banking77", 1, "objects", "MLServer", 5),
    Contest("auto", "banking77", 1, "objects", "FastAPI + fastText", 1.3),
    Contest("logistic", "banking77", BULK, "arrays", "FastAPI + scikit-learn", 3),
    Contest("logistic", "banking77", BULK, "objects", "FastAPI + scikit-learn", 1.5),
    Contest("forest", "banking77", 1, "objects", "FastAPI + scikit-learn", 5),
    Contest("forest", "adult", 1, "objects", "FastAPI + scikit-learn", 5),
)


def spec_of(model, corpus):
    params = {
        "logistic": {"lambda": 1 / (COST * len(rows_of(corpus)))},
        "forest": {"trees": 100, "mtry": "sqrt", "min_leaf": 1},
        "auto": {},
    }
    return {"algorithm": model, "params": params[model]}


class Sides:
    """Each side's models, trained once."""

    def __init__(self, service, folder):
        self.service, self.folder = service, folder
        self.job, self.file = cache(self.job), cache(self.file)

    def job(self, model, corpus):
        return self.service.timed(self.service.corpus(corpus), **spec_of(model, corpus))[0]

    def file(self, model, corpus):
        if model == "fastText":
            return peer_serving.save_fasttext(corpus, self.folder / f"{corpus}.bin")
        if model == "forest":
            pipeline = peers.pipeline(corpus, "count", RandomForestClassifier(100, n_jobs=-1))
            peers.fit(pipeline, corpus)[-1].n_jobs = 1
        else:
            linear = LogisticRegression(C=COST, max_iter=1000)
            pipeline = peers.fit(peers.pipeline(corpus, "tfidf", linear), corpus)
        return peer_serving.save_pipeline(pipeline, self.folder / f"{model}-{corpus}.joblib")

    def peer(self, contest):
        file = self.file(
            "fastText" if "fastText" in contest.peer else contest.model, contest.corpus
        )
        return (peer_serving.mlserver if contest.peer == "MLServer" else peer_serving.fastapi)(file)


def race(sides, contest, asked):
    server, inputs = sides.service.server, inputs_of(contest.corpus)
    url = f"{server.url}/v1/models/{sides.job(contest.model, contest.corpus)['model']}/predict"
    root, sent = psutil.Process(server.process.pid), (inputs, contest.size, asked.seconds)
    with sides.peer(contest) as peer, on_first_core([root, *root.children(True)]):
        eventually(lambda: httpx.post(peer.url, json=peer.body(inputs[:2])).is_success, 30)
        ok(server.api.post(url, json={"inputs": inputs[:2]}))
        rounds = [
            (load(url, *sent, in_format(contest.form)), load(peer.url, *sent, peer.body))
            for _ in range(asked.rounds)
        ]
    return map(max, zip(*rounds, strict=True))


def stored_forest(sides, corpus, bars):
    ours = ok(sides.service.api.get(version_path(sides.job("forest", corpus))))["size_bytes"]
    theirs = sides.file("forest", corpus).stat().st_size
    bars.at_most(f"the stored forest's share on {corpus}", ours / theirs, LARGEST_FOREST)
    sizes = {"Sortal, MB": f"{ours / 1e6:.1f}", "scikit-learn, MB": f"{theirs / 1e6:.1f}"}
    return {"corpus": corpus} | sizes | {"ratio": f"{theirs / ours:.1f}"}


def main():
    parser = options(__doc__)
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="the rows whose description holds this")
    asked, rows, forests, bars = parser.parse_args(), [], [], Bars()
    with sortal() as service, tempfile.TemporaryDirectory() as folder:
        sides = Sides(service, Path(folder))
        for contest in CONTESTS:
            work = f"{contest.model} on {contest.corpus}, {contest.size} as {contest.form}"
            if asked.only not in f"{work} {contest.peer}":
                continue
            try:
                ours, theirs = race(sides, contest, asked)
            except Absent as reason:
                print(f"Skipped {work}: {reason}.")
                continue
            ratio = bars.at_least(f"{work} / {contest.peer}", ours.rate / theirs.rate, contest.bar)
            if contest.size == 1:
                bars.at_most(f"p99 of {work}", ours.p99, SLOWEST_P99)
            rows.append(
                {"work": work, "Sortal": f"{ours.rate:,.0f}", "p99, ms": f"{ours.p99:.1f}"}
                | {"peer": contest.peer, "its rate": f"{theirs.rate:,.0f}"}
                | {"ratio": f"{ratio:.2f}", "bar": contest.bar}
            )
            if contest.model == "forest":
                forests.append(stored_forest(sides, contest.corpus, bars))
    show("Inputs a second", rows)
    show("A stored forest of 100 trees", forests)
    bars.exit()


if __name__ == "__main__":
    main()
