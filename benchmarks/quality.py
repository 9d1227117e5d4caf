"""The default model on the test splits, against the best peer's figures for each corpus.

    python -m benchmarks.quality [--sets banking77 adult] [--no-search]

It also times scikit-learn's tuned search, which takes about half an hour.
"""

import json
import time

import numpy as np
import polars as pl

from benchmarks import peers
from benchmarks.harness import SHARED, TEXT_SETS, arguments, rows_of, show, sortal
from tests.calls import ok, train, upload, version_path

COVERAGE = 0.9
CHANGED_SHARE, FLAGGED = 0.05, 500


def best_peer(name):
    figures = json.loads((SHARED / "reference/peer_quality.json").read_text())[name]
    others = [scores for peer, scores in figures.items() if peer != "prototype_blend"]
    return max(scores["accuracy"] for scores in others), min(
        scores["log_loss"] for scores in others
    )


def measure(service, name):
    """Worked out here from the posteriors, not taken from the server's own metrics."""
    job, seconds = service.timed(service.corpus(name))
    test = rows_of(name, "test")
    reply, truth = service.predict(job, test, coverage=COVERAGE), test["label"].to_list()
    posteriors, right = reply["probabilities"], np.array(reply["labels"]) == truth
    given = posteriors[np.arange(len(truth)), np.searchsorted(reply["classes"], truth)]
    confidence = posteriors.max(axis=1)
    gaps = np.bincount(np.ceil(confidence * 15).astype(int), confidence - right)
    accuracy, log_loss = right.mean(), -np.log(np.maximum(given, 1e-6)).mean()
    peer_accuracy, peer_log_loss = best_peer(name)
    sets = reply["class_sets"]
    return {
        "accuracy": accuracy,
        "peer's": peer_accuracy,
        "fewer errors": 1 - (1 - accuracy) / (1 - peer_accuracy),
        "lead in SE": (accuracy - peer_accuracy) / np.sqrt(accuracy * (1 - accuracy) / len(truth)),
        "log loss": log_loss,
        "peer's loss": peer_log_loss,
        "lower loss": 1 - log_loss / peer_log_loss,
        "ECE": np.abs(gaps).sum() / len(truth),
        "coverage": np.mean([label in own for label, own in zip(truth, sets, strict=True)]),
        "set size": np.mean([len(own) for own in sets]),
        "smallest set": min(map(len, sets)),
        "seconds": seconds,
    }


def label_errors(service):
    """The share of the most suspect rows whose label really was changed."""
    frame, random = rows_of("banking77"), np.random.default_rng(0)
    classes, labels = np.unique(frame["label"].to_list(), return_inverse=True)
    changed = random.permutation(len(labels))[: round(CHANGED_SHARE * len(labels))]
    labels[changed] = (labels[changed] + random.integers(1, len(classes), len(changed))) % len(
        classes
    )
    job = train(
        service.api,
        upload(service.api, frame.with_columns(label=pl.Series(classes[labels])).write_csv()),
    )
    flagged = ok(service.api.get(f"{version_path(job)}/label-errors", params={"limit": FLAGGED}))
    spoilt = set(zip(frame["text"][changed], classes[labels[changed]], strict=True))
    return np.mean([(row["values"]["text"], row["label"]) in spoilt for row in flagged["items"]])


def formatted(name, figures):
    forms = {
        "fewer errors": "{:.1%}",
        "lower loss": "{:.1%}",
        "lead in SE": "{:.1f}",
        "smallest set": "{:.0f}",
    }
    forms |= {
        "seconds": "{:.1f}",
        "search's": "{:.1f}",
        "times faster": "{:.1f}",
        "set size": "{:.2f}",
    }
    return {"corpus": name} | {
        k: forms.get(k, "{:.4f}").format(value) for k, value in figures.items()
    }


def main():
    parser = arguments(__doc__, (*TEXT_SETS, "adult"))
    parser.add_argument("--no-search", action="store_true", help="leave out scikit-learn's timing")
    asked, found = parser.parse_args(), {}
    with sortal() as service:
        for name in asked.sets:
            figures = found[name] = measure(service, name)
            if not asked.no_search:
                started = time.perf_counter()
                peers.fit(peers.tuned_search(name), name)
                figures["search's"] = time.perf_counter() - started
                figures["times faster"] = figures["search's"] / figures["seconds"]
            print(formatted(name, figures), flush=True)
        precision = label_errors(service) if "banking77" in asked.sets else None
    if texts := [figures for name, figures in found.items() if name in TEXT_SETS]:
        found["median of texts"] = {
            k: np.median([figures[k] for figures in texts]) for k in texts[0]
        }
    show("The default model", [formatted(name, figures) for name, figures in found.items()])
    if precision is not None:
        print(f"Changed labels among banking77's {FLAGGED} most suspect rows: {precision:.1%}")


if __name__ == "__main__":
    main()
