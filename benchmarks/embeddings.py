"""The default model with and without pretrained embeddings, on the test splits.

    python -m benchmarks.embeddings [--sets banking77 sms_spam] [--encoder NAME] [--keep FOLDER]

Every document is encoded, which takes about an hour of one core for all the sets.
"""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import TEXT_SETS, arguments, path_of, rows_of, show, sortal
from tests.calls import metrics, ok, send_file, train

FEW_LABELS, DRAWS = 10, 5
FEW = "banking77-few"


def kept_corpus(api, name, content):
    """A corpus that an earlier run left still has its vectors."""
    if api.get(f"/v1/corpora/{name}").status_code == 404:
        ok(send_file(api, content, name=name), 201)
    return name


def draw(seed):
    shuffled = rows_of("banking77").sample(fraction=1, shuffle=True, seed=seed)
    return shuffled.filter(pl.int_range(pl.len()).over("label") < FEW_LABELS)


def measure(service, corpus, test, encoder):
    """Worked out here from the posteriors, not taken from the server's own metrics."""
    right, losses, truth = [], [], test["label"].to_list()
    for text in ({}, {"embeddings": encoder or True}):
        job = train(service.api, corpus, text=text)
        reply = service.predict(job, test)
        given = reply["probabilities"][range(len(truth)), np.searchsorted(reply["classes"], truth)]
        right.append(np.array(reply["labels"]) == truth)
        losses.append(-np.log(np.maximum(given, 1e-6)).mean())
    change, report = right[1].astype(float) - right[0], metrics(service.api, job)["embeddings"]
    paired_error = change.std() / np.sqrt(len(change))
    figures = {
        "corpus": corpus,
        "without": f"{right[0].mean():.4f}",
        "with": f"{right[1].mean():.4f}",
        "gain in paired SE": f"{change.mean() / paired_error if paired_error else 0:.1f}",
        "log loss without": f"{losses[0]:.4f}",
        "log loss with": f"{losses[1]:.4f}",
        "in the blend": "yes" if report["used"] else "no",
        "truncated": f"{report['truncated_share']:.0%}",
        "ms a prediction": f"{report['milliseconds_with']:.1f}",
    }
    print(figures, flush=True)
    return figures


def main():
    parser = arguments(__doc__, (FEW, *TEXT_SETS))
    parser.add_argument("--encoder", help="a name on the hub; by default, the server's default")
    parser.add_argument("--keep", type=Path, help="a data folder, whose vectors later runs reuse")
    asked, found = parser.parse_args(), []
    settings = {"encoders": asked.encoder} | (
        {"data_dir": asked.keep.resolve()} if asked.keep else {}
    )
    with sortal(**settings) as service:
        for name in asked.sets:
            if name == FEW:
                files = {f"{FEW}-{seed}": draw(seed).write_csv() for seed in range(DRAWS)}
            else:
                files = {name: path_of(name).read_bytes()}
            test = rows_of("banking77" if name == FEW else name, "test")
            for corpus, content in files.items():
                kept_corpus(service.api, corpus, content)
                found.append(measure(service, corpus, test, asked.encoder))
    show("With and without embeddings", found)


if __name__ == "__main__":
    main()
