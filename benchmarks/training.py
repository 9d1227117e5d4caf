"""Training time beside scikit-learn and R, on the same features, folds and grid, with all cores.

    python -m benchmarks.training [--sets banking77 adult] [--only forest] [--patience 120]

Sortal's time runs from submitting the job to its success. Each side's held-out score is shown too,
as a check that both did the same work. A peer is stopped after `patience` seconds, which gives a
lower bound on the ratio. Exits with 1 if a bar is missed.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

from benchmarks import peers, r_peers
from benchmarks.harness import TEXT_SETS, Absent, Bars, arguments, rows_of, show, sortal
from benchmarks.peer_training import scikit_learn
from tests.calls import metrics

SMOOTHINGS = [3, 1, 0.3, 0.1, 0.03, 0.01]
COSTS = [0.3, 3, 30, 300]
ALPHA, LAMBDAS, TREES = 0.5, 30, 300


class Contest(NamedTuple):
    spec: dict
    score: str
    peer: str
    run_peer: Callable  # from the patience to the seconds taken and the score
    bar: float


def naive_bayes(name):
    pipeline = peers.pipeline(name, "count", MultinomialNB())
    search = peers.search(pipeline, "alpha", SMOOTHINGS, 10, "accuracy")
    spec = {"algorithm": "naive_bayes", "params": {"smoothing": SMOOTHINGS}}
    return Contest(spec, "accuracy", "GridSearchCV", partial(scikit_learn, search, name), 20)


def ridge(name):
    pipeline = peers.pipeline(name, "tfidf", LogisticRegression(max_iter=1000))
    search = peers.search(pipeline, "C", COSTS, 5, "neg_log_loss")
    lambdas = [1 / (cost * len(rows_of(name))) for cost in COSTS]
    spec = {"algorithm": "logistic", "params": {"lambda": lambdas}, "validation": {"folds": 5}}
    return Contest(spec, "log_loss", "GridSearchCV", partial(scikit_learn, search, name), 10)


def elastic_net(name):
    problem = r_peers.ElasticNet(name, ALPHA, LAMBDAS)
    spec = {"algorithm": "logistic", "params": {"alpha": ALPHA, "lambda": problem.lambdas}}
    return Contest(spec, "log_loss", "cv.glmnet", problem.cv_glmnet, 1)


def tree(name):
    return Contest({"algorithm": "tree"}, "accuracy", "rpart", partial(r_peers.rpart, name), 1)


def forest(name):
    pipeline = peers.pipeline(
        name, "count", RandomForestClassifier(TREES, oob_score=True, n_jobs=-1)
    )
    spec = {"algorithm": "forest", "params": {"trees": TREES, "mtry": "sqrt", "min_leaf": 1}}
    bar = 3 if name in TEXT_SETS else 1
    return Contest(spec, "accuracy", "scikit-learn", partial(scikit_learn, pipeline, name), bar)


# The work, and whether it is done on text and on a table.
WORK = {
    "naive Bayes, 6 values x 10 folds": (naive_bayes, True, False),
    "ridge logistic, 4 values x 5 folds": (ridge, True, False),
    f"elastic net, {LAMBDAS} values x 10 folds": (elastic_net, True, True),
    "tree with its cp table, 10 folds": (tree, False, True),
    f"forest of {TREES} trees, out of bag": (forest, True, True),
}


def race(service, work, name, contest, bars, asked):
    job, ours = service.timed(service.corpus(name), calibration="none", **contest.spec)
    row = {"work": work, "corpus": name, "Sortal, s": f"{ours:.2f}"}
    row["score"] = f"{metrics(service.api, job)[contest.score]:.4f}"
    if asked.alone:
        return row
    theirs, score = contest.run_peer(asked.patience)
    ratio = bars.at_least(f"{work} on {name}", theirs / ours, contest.bar)
    over, scored = ("over ", "") if score is None else ("", f"{score:.4f}")
    peer = {"peer": contest.peer, "its time": f"{over}{theirs:.2f}", "its score": scored}
    return row | peer | {"ratio": f"{over}{ratio:.1f}", "bar": contest.bar}


def main():
    parser = arguments(__doc__, ("banking77", "newsgroups", "imdb", "adult"))
    parser.add_argument("--only", nargs="+", default=[""], help="the work that starts so")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--patience", type=float, default=120)
    asked, rows, bars = parser.parse_args(), [], Bars()
    with sortal() as service:
        for work, (contest, on_text, on_table) in WORK.items():
            for name in asked.sets if work.startswith(tuple(asked.only)) else ():
                if not (on_text if name in TEXT_SETS else on_table):
                    continue
                try:
                    rows.append(race(service, work, name, contest(name), bars, asked))
                    print(*rows[-1].values(), sep="; ", flush=True)  # the whole takes half an hour
                except Absent as reason:
                    print(f"Skipped {work} on {name}: {reason}.")
    show("Training", rows)
    bars.exit()


if __name__ == "__main__":
    main()
