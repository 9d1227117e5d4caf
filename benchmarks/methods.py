"""Each named method with its default settings: test accuracy and training time.

    python -m benchmarks.methods [--sets banking77 adult] [--algorithms tree forest]

Exits with 1 if a method is below its floor.
"""

import sys

from benchmarks.harness import SHARED, arguments, rows_of, show, sortal
from tests.calls import metrics, upload

SETS = ("banking77", "newsgroups", "sms_spam", "waimai", "adult", "primaries")
ALGORITHMS = ("naive_bayes", "tree", "forest", "logistic")
FLOORS = {
    ("banking77", "logistic"): 0.89,
    ("newsgroups", "logistic"): 0.85,
    ("adult", "logistic"): 0.85,
    ("banking77", "forest"): 0.85,
    ("adult", "forest"): 0.855,
    ("adult", "tree"): 0.85,
    ("sms_spam", "naive_bayes"): 0.98,
}
RESULTS_OF_THE_VOTE = {"clinton", "obama", "margin", "tvotes", "edwards"}


def measure(service, name, algorithm):
    if name != "primaries":
        job, seconds = service.timed(service.corpus(name), algorithm=algorithm)
        test = rows_of(name, "test")
        return (test["label"].to_numpy() == service.predict(job, test)["labels"]).mean(), seconds
    # It has no test split, so its figure is the held-out one.
    corpus = upload(service.api, SHARED / "data/primaries/all.csv.gz", label_column="winner")
    described = service.api.get(f"/v1/corpora/{corpus}").json()["columns"]
    columns = sorted({c["name"] for c in described if c["kind"] != "ignored"} - RESULTS_OF_THE_VOTE)
    job, seconds = service.timed(corpus, algorithm=algorithm, columns=columns)
    return metrics(service.api, job)["accuracy"], seconds


def main():
    parser = arguments(__doc__, SETS)
    parser.add_argument("--algorithms", nargs="+", default=ALGORITHMS)
    asked, rows, misses = parser.parse_args(), [], []
    with sortal() as service:
        for name in asked.sets:
            rows.append({"corpus": name})
            for algorithm in asked.algorithms:
                accuracy, seconds = measure(service, name, algorithm)
                rows[-1][algorithm] = f"{accuracy:.4f} ({seconds:.1f} s)"
                if accuracy < FLOORS.get((name, algorithm), 0):
                    misses.append(f"{algorithm} on {name} is below {FLOORS[name, algorithm]}")
    show("Accuracy, and time from submitting to success", rows)
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
