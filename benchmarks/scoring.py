"""Scoring a file: time and peak memory as the file grows.

    python -m benchmarks.scoring [--sets banking77] [--rows 250000 1000000]

Every class's posterior is kept, and the result is downloaded in each format.
"""

import tempfile
import time
from contextlib import contextmanager
from itertools import product

import psutil

from benchmarks.harness import arguments, rows_of, show, sortal
from drills.traffic import megabytes, repeating
from tests.calls import finished, ok


@contextmanager
def measuring(process, row, step):
    sizes, started = [megabytes(process)], time.perf_counter()
    with repeating(lambda: sizes.append(megabytes(process)), pause=0.02):
        yield
    row[step] = f"{time.perf_counter() - started:.1f} s, {max(sizes):,.0f} MB"


def measure(service, model, file, row):
    api, server = service.api, psutil.Process(service.server.process.pid)
    with measuring(server, row, "upload"):
        job = ok(api.post(f"/v1/models/{model}/score", files={"file": file}), 202)
    with measuring(service.server.processes("app.jobs.child")[0], row, "job"):
        job = finished(api, job)
    assert job["result"]["rows"] == row["rows"], job["error"]
    for form in ("csv", "jsonl", "parquet"):
        path = f"/v1/jobs/{job['id']}/result?format={form}"
        with measuring(server, row, form), api.stream("GET", path) as reply:
            assert sum(map(len, reply.raise_for_status().iter_bytes())) > row["rows"]
    ok(api.delete(f"/v1/jobs/{job['id']}"), 204)


def main():
    parser = arguments(__doc__, ("banking77",))
    parser.add_argument("--rows", type=int, nargs="+", default=(250_000, 1_000_000))
    asked, rows = parser.parse_args(), []
    for name, size in product(asked.sets, asked.rows):
        # A server keeps memory that it has used, so each size gets a new one.
        with sortal() as service, tempfile.TemporaryFile() as file:
            job, _ = service.timed(service.corpus(name), algorithm="naive_bayes")
            rows.append({"corpus": name, "rows": size})
            sample = rows_of(name, "test").sample(size, with_replacement=True, seed=0)
            sample.with_row_index("id").write_csv(file)
            measure(service, job["model"], file, rows[-1])
    show("Seconds, and the peak memory of the process at work", rows)


if __name__ == "__main__":
    main()
