"""Training time beside scikit-learn, on the same features, folds and grid, with all cores.

    python -m benchmarks.training [--sets banking77 newsgroups imdb adult]

Sortal's time runs from submitting the job to its success. Exits with 1 if it is ever the slower.
"""

import sys
import time

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier

from benchmarks import peers
from benchmarks.harness import TEXT_SETS, arguments, rows_of, show, sortal

SMOOTHINGS = [3, 1, 0.3, 0.1, 0.03, 0.01]
COSTS = [0.3, 3, 30, 300]
PRUNINGS = [0, 0.0001, 0.0003, 0.001, 0.003, 0.01]
TREES = 300


def contests(name):
    """The work, Sortal's job for it, and scikit-learn's estimator."""
    if name in TEXT_SETS:
        bayes = peers.pipeline(name, "count", MultinomialNB())
        yield (
            "naive Bayes, 6 values x 10 folds",
            {"algorithm": "naive_bayes", "params": {"smoothing": SMOOTHINGS}},
            peers.search(bayes, "alpha", SMOOTHINGS, 10, "accuracy"),
        )
        lambdas = [1 / (cost * len(rows_of(name))) for cost in COSTS]
        ridge = peers.pipeline(name, "tfidf", LogisticRegression(max_iter=1000))
        yield (
            "ridge logistic, 4 values x 5 folds",
            {"algorithm": "logistic", "params": {"lambda": lambdas}, "validation": {"folds": 5}},
            peers.search(ridge, "C", COSTS, 5, "neg_log_loss"),
        )
    else:
        tree = peers.pipeline(
            name, None, DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7)
        )
        yield (
            "tree, 6 prunings x 10 folds",
            {"algorithm": "tree", "params": {"cp": PRUNINGS}},
            peers.search(tree, "ccp_alpha", PRUNINGS, 10, "accuracy"),
        )
    yield (
        f"forest of {TREES} trees, out of bag",
        {"algorithm": "forest", "params": {"trees": TREES, "mtry": "sqrt"}},
        peers.pipeline(name, "binary", RandomForestClassifier(TREES, oob_score=True, n_jobs=-1)),
    )


def main():
    asked, rows, ratios = (
        arguments(__doc__, ("banking77", "sms_spam", "adult")).parse_args(),
        [],
        [],
    )
    with sortal() as service:
        for name in asked.sets:
            for work, spec, estimator in contests(name):
                _, ours = service.timed(service.corpus(name), calibration="none", **spec)
                started = time.perf_counter()
                peers.fit(estimator, name)
                theirs = time.perf_counter() - started
                ratios.append(theirs / ours)
                times = {"Sortal, s": f"{ours:.2f}", "scikit-learn, s": f"{theirs:.2f}"}
                rows.append({"work": work, "corpus": name} | times | {"ratio": f"{ratios[-1]:.1f}"})
    show("Training", rows)
    sys.exit(min(ratios) < 1)


if __name__ == "__main__":
    main()
