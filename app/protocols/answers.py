"""Labels and posteriors, encoded a part of the request at a time."""

from collections.abc import Sequence

import numpy as np
import orjson

from app.prediction.served import Part, Served
from models.arrays import Floats


def labels(served: Served, part: Part) -> list[str]:
    classes = served.model.classes
    return [classes[best] for best in part.scored.best[part.start : part.stop]]


def posteriors(part: Part) -> Floats:
    return np.ascontiguousarray(part.scored.posteriors.probabilities[part.start : part.stop], "<f8")


def json_items(values: Sequence[str] | Floats) -> bytes:
    """A JSON array without its brackets."""
    return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]


def json_array(items: Sequence[bytes]) -> orjson.Fragment:
    return orjson.Fragment(b"[%b]" % b",".join(items))
