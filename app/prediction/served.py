"""A loaded version, and what it made of some inputs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from app.prediction.by_class import ByClass
from app.prediction.directory import Entry
from app.prediction.lane import Lane
from app.prediction.pace import Pace
from app.traffic.meter import Meter
from models.model import Model, Posteriors
from models.table import Table


@dataclass(slots=True)
class Scored:
    """The rows of one call to the model, which may come from several requests."""

    table: Table
    posteriors: Posteriors
    best: list[int]  # each row's most probable class
    objects: list[Any] | None = None  # each row's posteriors by class, once a reply has wanted them


class Part(NamedTuple):
    """A run of one request's inputs."""

    scored: Scored
    start: int  # rows of `scored`
    stop: int
    position: int  # of the first one, in the request


class Served:
    def __init__(self, entry: Entry, model: Model) -> None:
        self.entry, self.model = entry, model
        self.columns, self.by_class = model.columns, ByClass(model.classes)
        self.meter = Meter(entry.model, entry.number, model)
        self.pace = Pace(reads_text=bool(model.featuriser.texts))
        self.lane = Lane.of(model.encoder) if model.encoder else None

    def score(self, table: Table) -> Scored:
        posteriors = self.model.predict(table)
        return Scored(table, posteriors, posteriors.probabilities.argmax(axis=1).tolist())

    def record(self, scored: Scored) -> None:
        """Count rows that were answered. Called on the event loop, once for each `Scored`."""
        self.meter.add(scored.posteriors, scored.best)
