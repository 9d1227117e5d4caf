"""What the benchmarks share: the corpora, a server, and a table of results."""

import argparse
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table

from tests.calls import eventually, ok, train, upload
from tests.server import AS_SHIPPED, Server

SHARED = Path(os.environ.get("SORTAL_TEST_SHARED", Path(__file__).parents[2] / "shared"))
TEXT_SETS = (
    "banking77",
    "french_tweets",
    "germeval",
    "imdb",
    "newsgroups",
    "sms_spam",
    "tweet_emoji",
    "waimai",
)


class Absent(Exception):
    """A peer is not installed or cannot do the work, so its row is skipped."""


class Bars:
    """Notes each figure that misses its bar, and hands the figure back."""

    def __init__(self):
        self.misses = []

    def at_least(self, what, figure, bar):
        if figure < bar:
            self.misses.append(f"Missed: {what} is {figure:.3g}, under {bar:.3g}")
        return figure

    def at_most(self, what, figure, bar):
        if figure > bar:
            self.misses.append(f"Missed: {what} is {figure:.3g}, over {bar:.3g}")
        return figure

    def exit(self):
        sys.exit("\n".join(self.misses) or None)


def options(description):
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )


def arguments(description, sets):
    parser = options(description)
    parser.add_argument("--sets", nargs="+", default=sets, help=f"by default: {' '.join(sets)}")
    return parser


def path_of(name, part="train"):
    return SHARED / "data" / name / f"{part}.csv.gz"


@cache
def rows_of(name, part="train"):
    frame = pl.read_csv(path_of(name, part), infer_schema=name not in TEXT_SETS)
    return frame.with_columns(pl.col("text").fill_null("")) if name in TEXT_SETS else frame


def inputs_of(name):
    """Test rows as a caller would send them."""
    test = rows_of(name, "test").drop("label").head(10_000)
    return test["text"].to_list() if name in TEXT_SETS else test.to_dicts()


class Sortal:
    def __init__(self, server):
        self.server, self.api = server, server.api
        self.corpus = cache(lambda name: upload(self.api, path_of(name)))

    def timed(self, corpus, **spec):
        """A finished job, and the seconds from submitting it to its success."""
        started = time.perf_counter()
        job = train(self.api, corpus, **spec)
        return job, time.perf_counter() - started

    def predict(self, job, frame, **options):
        """The replies' arrays, joined."""
        rows, joined = frame.drop("label").to_dicts(), {}
        for start in range(0, len(rows), 2000):
            body = {"inputs": rows[start : start + 2000], "format": "arrays"} | options
            reply = ok(self.api.post(f"/v1/models/{job['model']}/predict", json=body))
            for name in {"labels", "probabilities", "class_sets"} & set(reply):
                joined.setdefault(name, []).extend(reply[name])
        return joined | {
            "classes": reply["classes"],
            "probabilities": np.array(joined["probabilities"]),
        }


@contextmanager
def sortal(*options, **settings):
    """A server whose kernels are loaded, as they are soon after any start."""
    settings = AS_SHIPPED | settings
    with tempfile.TemporaryDirectory() as folder, Server(folder, *options, **settings) as server:
        service = Sortal(server)
        toy = [
            {"text": f"word{i % 3} {i}", "x": i % 7 + 0.5, "label": f"c{i % 3}"} for i in range(60)
        ]
        corpus = upload(server.api, toy)
        for algorithm in ("auto", "tree", "logistic"):
            service.timed(corpus, algorithm=algorithm)
        for child in server.processes("app.jobs.child"):  # it warms up between jobs
            eventually(lambda busy=child: busy.cpu_percent(0.3) == 0)
        yield service


def show(title, rows):
    """Print dictionaries as a Markdown table."""
    if not rows:
        return
    table = Table(*rows[0], title=title, title_justify="left", box=box.MARKDOWN)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row.values()))
    Console(width=200, markup=False, highlight=False).print(table)
