"""Time and peak memory of training on generated corpora: many documents, and many classes.

    python -m benchmarks.scale [--rows 100000 1000000] [--wide 50000 1000]

Words follow Zipf's law with no last word, so the vocabulary keeps growing. The job is logistic
regression with five folds and every other setting left alone. Exits with 1 if a bar is missed.
"""

import numpy as np
import polars as pl

from benchmarks.harness import Bars, options, show, sortal
from drills.traffic import megabytes, repeating
from tests.calls import metrics, upload

WORDS, TOPICAL_SHARE, FEW_CLASSES = 14, 0.2, 20
MOST_MEGABYTES, MOST_GROWTH = 4000, 1.2  # of the time for each row


def generated(rows, classes):
    """CSV. A document's topical words come from a stretch of the vocabulary set by its class."""
    random = np.random.default_rng(0)
    labels, lengths = random.integers(classes, size=rows), 1 + random.poisson(WORDS - 1, rows)
    owners = np.repeat(np.arange(rows), lengths)
    words = random.zipf(1.2, len(owners)) % 10**12
    words += (random.random(len(owners)) < TOPICAL_SHARE) * 7 * (1 + labels[owners])
    spelt = pl.DataFrame({"row": owners, "text": "w" + pl.Series(words).cast(str)})
    texts = spelt.group_by("row", maintain_order=True).agg(pl.col("text").str.join(" "))
    frame = pl.DataFrame({"text": texts["text"], "label": [f"c{label}" for label in labels]})
    return frame.write_csv().encode(), len(np.unique(words))


def measure(rows, classes, bars):
    content, words = generated(rows, classes)
    with sortal() as service:
        corpus, (child,) = upload(service.api, content), service.server.processes("app.jobs.child")
        sizes = []
        with repeating(lambda: sizes.append(megabytes(child)), pause=0.05):
            job, seconds = service.timed(corpus, algorithm="logistic", validation={"folds": 5})
        found = metrics(service.api, job)
    peak = bars.at_most(f"memory for {rows:,} x {classes:,}", max(sizes), MOST_MEGABYTES)
    return seconds / rows, {
        "documents": f"{rows:,}",
        "classes": f"{classes:,}",
        "distinct words": f"{words:,}",
        "terms kept": f"{found['features']:,}",
        "accuracy": f"{found['accuracy']:.3f}",
        "seconds": f"{seconds:.1f}",
        "peak, MB": f"{peak:,.0f}",
    }


def main():
    parser = options(__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=(100_000, 1_000_000))
    parser.add_argument(
        "--wide", type=int, nargs=2, default=(50_000, 1000), help="rows and classes"
    )
    asked, bars = parser.parse_args(), Bars()
    (short, few), (long, many) = (measure(rows, FEW_CLASSES, bars) for rows in asked.rows)
    bars.at_most("the growth of the time for each row", long / short, MOST_GROWTH)
    show("Scale", [few, many, measure(*asked.wide, bars)[1]])
    bars.exit()


if __name__ == "__main__":
    main()
