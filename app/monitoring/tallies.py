"""Metrics that cost a dictionary update to record, and that add up across processes.

Each process counts in its own memory and saves to a file of its own. A scrape asks them all to
save, and adds the files up. Job processes record nothing, so they leave nothing behind.
"""

import asyncio
import os
import threading
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, ClassVar

import orjson
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString

from app.runtime import bells, scratch

Labels = tuple[str | int, ...]

SAVE_SECONDS = 5  # what a killed worker may lose of counts that were never scraped
PATIENCE_SECONDS = 2

_tallies: list["Tally"] = []
_saving = threading.Lock()
_started = time.time_ns()  # beside the process id in a file's name, since ids are reused


class Tally:
    """A counter: add to `values[labels]`, from the event loop."""

    outlives_process: ClassVar = True
    family_type: ClassVar[Any] = CounterMetricFamily

    def __init__(self, name: str, description: str, labels: Sequence[str] = ()) -> None:
        self.name, self.description, self.labels = name, description, labels
        self.values: Counter[Labels] = Counter()
        _tallies.append(self)

    def rows(self) -> list[tuple[Labels, list[float]]]:
        return [(labels, [value]) for labels, value in list(self.values.items())]

    def add(self, family: Any, labels: list[str], totals: list[float]) -> None:
        family.add_metric(labels, totals[0])


class Level(Tally):
    """A gauge, summed over the living workers: set `values[labels]`."""

    outlives_process = False
    family_type = GaugeMetricFamily


class Histogram(Tally):
    family_type = HistogramMetricFamily

    def __init__(
        self, name: str, description: str, labels: Sequence[str], bounds: Sequence[float]
    ) -> None:
        super().__init__(name, description, labels)
        self.bounds = bounds
        # A count for each bound, one for the rest, and the sum.
        self.cells: dict[Labels, list[float]] = defaultdict(lambda: [0] * (len(bounds) + 2))

    def observe(self, labels: Labels, value: float) -> None:
        cells = self.cells[labels]
        cells[bisect_left(self.bounds, value)] += 1
        cells[-1] += value

    def rows(self) -> list[tuple[Labels, list[float]]]:
        return list(self.cells.items())

    def add(self, family: Any, labels: list[str], totals: list[float]) -> None:
        edges = map(floatToGoString, (*self.bounds, float("inf")))
        family.add_metric(
            labels, list(zip(edges, accumulate(totals[:-1]), strict=True)), totals[-1]
        )


def save() -> None:
    with _saving, suppress(OSError):  # a full disk must not stop the serving
        saved = {"at": time.monotonic_ns()} | {tally.name: tally.rows() for tally in _tallies}
        partial = scratch.folder("metrics") / f"{os.getpid()}-{_started}.partial"
        partial.write_bytes(orjson.dumps(saved))
        partial.replace(partial.with_suffix(".json"))


async def keep_saved(bring_up_to_date: Callable[[], None]) -> None:
    bell = bells.Bell("scrape")

    def rung() -> None:
        bell.silence()
        bring_up_to_date()
        save()

    asyncio.get_running_loop().add_reader(bell.fileno(), rung)
    while True:
        await asyncio.sleep(SAVE_SECONDS)
        save()


def collect() -> Iterator[Metric]:
    for tally, series in totals().items():
        family = tally.family_type(tally.name, tally.description, labels=tally.labels)
        for labels, cells in series.items():
            tally.add(family, list(labels), cells)
        yield family


def totals() -> dict[Tally, dict[tuple[str, ...], list[float]]]:
    """Every process's counts as of now. It waits for this worker too, so call it in a thread."""
    asked_at, deadline = time.monotonic_ns(), time.monotonic() + PATIENCE_SECONDS
    workers = set(bells.ring("scrape"))
    while True:
        time.sleep(0.002)
        files = [
            (int(path.name.partition("-")[0]), orjson.loads(path.read_bytes()))
            for path in scratch.files("metrics/*.json")
        ]
        answered = {pid for pid, saved in files if saved["at"] >= asked_at}
        if answered >= workers or time.monotonic() > deadline:
            break
    found = {}
    for tally in _tallies:
        series: dict[tuple[str, ...], list[list[float]]] = defaultdict(list)
        for pid, saved in files:
            if tally.outlives_process or pid in workers:
                for labels, cells in saved.get(tally.name, ()):
                    series[tuple(map(str, labels))].append(cells)
        found[tally] = {
            labels: [sum(cells) for cells in zip(*parts, strict=True)]
            for labels, parts in series.items()
        }
    return found
