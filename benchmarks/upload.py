"""Upload speed and memory, from 50 MB to 500 MB, against a real server on loopback.

    python -m benchmarks.upload [--sizes 50 500] [--shapes text table wide]

Exits with 1 if a CSV goes in at under 50 MB/s, or raises memory by three times its size.
"""

import argparse
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil

from tests.calls import ok
from tests.server import Server

LEAST_MB_A_SECOND = 50
MOST_MEMORY_RATIO = 3
BLOCK_ROWS = 2_000


@cache
def vocabulary():
    letters, random = np.array(list("etaoinshrdlucmfwypé,")), np.random.default_rng(0)
    return pl.Series(["".join(random.choice(letters, 2 + n % 7)) for n in range(30_000)])


def documents(random):
    """Forty words a row, with Zipf's frequencies; the commas among them need quotes."""
    words = vocabulary()
    drawn = words.gather((random.zipf(1.2, BLOCK_ROWS * 40) - 1) % len(words))
    return {"text": drawn.reshape((BLOCK_ROWS, 40)).arr.join(" ")}


def table(random):
    """Measurements with gaps, counts and categories."""
    levels = np.array([f"level {n}" for n in range(20)])
    columns = {}
    for n in range(5):
        measured = random.normal(100, 30, BLOCK_ROWS).round(4)
        measured[random.random(BLOCK_ROWS) < 0.05] = np.nan
        columns[f"measure{n}"] = pl.Series(measured, nan_to_null=True)
        columns[f"count{n}"] = random.integers(0, 10 ** (n + 1), BLOCK_ROWS)
        columns[f"group{n}"] = random.choice(levels, BLOCK_ROWS)
    return columns


def wide(random):
    """Five hundred columns of small numbers, like pixels."""
    return {f"pixel{n}": random.integers(0, 256, BLOCK_ROWS) for n in range(500)}


SHAPES = {"text": documents, "table": table, "wide": wide}


def write_file(path, shape, megabytes):
    """No block repeats, so that compression gains nothing that real data would not give."""
    random, rows = np.random.default_rng(1), 0
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            labels = random.choice(["billing", "delivery", "returns"], BLOCK_ROWS)
            frame = pl.DataFrame(SHAPES[shape](random) | {"label": labels})
            file.write(frame.write_csv(include_header=not rows).encode())
            rows += BLOCK_ROWS
    return rows


def resident(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def send(server, path, name):
    with path.open("rb") as file:
        return ok(server.api.post("/v1/corpora", data={"name": name}, files={"file": file}), 201)


def measure(folder, shape, megabytes):
    """One upload to a fresh server, after a small one has loaded the reader."""
    path = folder / "data.csv"
    with Server(folder / f"{shape}-{megabytes}", "--no-worker") as server:
        write_file(path, shape, 0.1)
        send(server, path, "warm-up")
        rows = write_file(path, shape, megabytes)
        root = psutil.Process(server.process.pid)
        tree = [root, *root.children(recursive=True)]
        memory, waits, done = [resident(tree)], [], threading.Event()

        def watch():
            with httpx.Client(base_url=server.url) as probe:
                while not done.wait(0.02):
                    began = time.perf_counter()
                    ok(probe.get("/healthz"))
                    waits.append(time.perf_counter() - began)
                    memory.append(resident(tree))

        watcher = threading.Thread(target=watch)
        cpu_before, started = sum(sum(p.cpu_times()[:2]) for p in tree), time.perf_counter()
        watcher.start()
        try:
            reply = send(server, path, "measured")
            seconds = time.perf_counter() - started
        finally:
            done.set()
            watcher.join()
        cpu = sum(sum(p.cpu_times()[:2]) for p in tree) - cpu_before
    assert reply["rows"] == rows, reply
    size = path.stat().st_size
    return {
        "shape": shape,
        "MB": size / 1e6,
        "seconds": seconds,
        "CPU s": cpu,
        "MB/s": size / 1e6 / seconds,
        "idle MB": memory[0] / 1e6,
        "peak MB": max(memory) / 1e6,
        "rise/file": (max(memory) - memory[0]) / size,
        "probe p50 ms": 1000 * np.median(waits),
        "probe max ms": 1000 * max(waits),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 150, 500], help="in MB")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["text", "table"])
    arguments = parser.parse_args()
    results = []
    for shape in arguments.shapes:
        for megabytes in arguments.sizes:
            with tempfile.TemporaryDirectory() as folder:
                results.append(measure(Path(folder), shape, megabytes))
    with pl.Config(
        tbl_cols=-1,
        tbl_width_chars=160,
        float_precision=2,
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        print(pl.DataFrame(results))
    sys.exit(
        any(r["MB/s"] < LEAST_MB_A_SECOND or r["rise/file"] >= MOST_MEMORY_RATIO for r in results)
    )


if __name__ == "__main__":
    main()
