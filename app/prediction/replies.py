"""Posteriors as JSON, in the objects or the arrays format, a part of the request at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from fastapi import Response
from starlette.types import Receive, Scope, Send

from app.prediction.decimals import rows_as_json
from app.prediction.schemas import PredictRequest
from app.prediction.served import Part, Served
from models.arrays import Floats, Integers

NUMPY = orjson.OPT_SERIALIZE_NUMPY
JOINED_BYTES = 1 << 20
PLURALS = {"id": "ids", "classes": "class_sets", "explanation": "explanations"}

Piece = bytes | memoryview
# For each list in the reply, a part's items: JSON without the brackets.
Items = dict[str, Piece]


class JsonPieces(Response):
    """JSON that is encoded already. A large reply is sent without being copied into one piece."""

    status_code = 200
    background = None

    def __init__(self, pieces: Sequence[Piece]) -> None:
        size = sum(map(len, pieces))
        self._pieces = pieces if size > JOINED_BYTES else [b"".join(pieces)]
        self.raw_headers = [
            (b"content-type", b"application/json"),
            (b"content-length", b"%d" % size),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        for piece in self._pieces[:-1]:
            await send({"type": "http.response.body", "body": bytes(piece), "more_body": True})
        await send({"type": "http.response.body", "body": self._pieces[-1]})


def as_objects(served: Served, request: PredictRequest, part: Part) -> bytes:
    scored, start, stop, _ = part
    classes, posteriors = served.model.classes, scored.posteriors
    if request.top_k is None:
        if scored.objects is None:
            scored.objects = served.by_class.encode(posteriors.probabilities)
        by_class = scored.objects[start:stop]
    else:
        order, shares = _top(posteriors.probabilities[start:stop], request.top_k)
        rows = zip(_named(classes, order), shares.tolist(), strict=True)
        by_class = [dict(zip(*row, strict=True)) for row in rows]
    share = posteriors.probabilities.item
    predictions = []
    for row, probabilities in enumerate(by_class, start):
        best = scored.best[row]
        prediction = {
            "label": classes[best],
            "confidence": share(row, best),
            "probabilities": probabilities,
        }
        if row in posteriors.warnings:
            prediction["warnings"] = posteriors.warnings[row]
        predictions.append(prediction)
    for name, values in _extras(served, request, part).items():
        for prediction, value in zip(predictions, values, strict=True):
            prediction[name] = value
    return orjson.dumps(predictions, option=NUMPY)[1:-1]


def join_objects(served: Served, parts: Sequence[bytes]) -> JsonPieces:
    name, number = served.entry[:2]  # a name needs no escaping
    opening = f'{{"model":"{name}","version":{number},"predictions":['.encode()
    return JsonPieces([opening, *_with_commas(parts), b"]}"])


def as_arrays(served: Served, request: PredictRequest, part: Part) -> Items:
    scored, start, stop, position = part
    classes, probabilities = served.model.classes, scored.posteriors.probabilities[start:stop]
    fields: dict[str, Any] = {"labels": [classes[best] for best in scored.best[start:stop]]}
    if request.top_k is not None:
        order, probabilities = _top(probabilities, request.top_k)
        fields["top_classes"] = _named(classes, order)
    for name, values in _extras(served, request, part).items():
        fields["labels" if name == "label" else PLURALS.get(name, name)] = values
    warnings = scored.posteriors.warnings.items()
    if own := {str(row - start + position): said for row, said in warnings if start <= row < stop}:
        fields["warnings"] = own
    items: Items = {name: orjson.dumps(own, option=NUMPY)[1:-1] for name, own in fields.items()}
    return items | {"probabilities": rows_as_json(probabilities)}


def join_arrays(served: Served, parts: Sequence[Items]) -> JsonPieces:
    head = {"model": served.entry.model, "version": served.entry.number}
    pieces: list[Piece] = [orjson.dumps(head | {"classes": served.model.classes})[:-1]]
    for name in {name: None for part in parts for name in part}:
        opening, closing = (b"{", b"}") if name == "warnings" else (b"[", b"]")
        items = _with_commas([part[name] for part in parts if name in part])
        pieces += [f',"{name}":'.encode(), opening, *items, closing]
    return JsonPieces([*pieces, b"}"])


def _with_commas(items: Sequence[Piece]) -> list[Piece]:
    spaced: list[Piece] = [b","] * (2 * len(items) - 1)
    spaced[::2] = items
    return spaced


def _top(probabilities: Floats, count: int) -> tuple[Integers, Floats]:
    """The most probable classes and their posteriors. Ties go to the first class, as the label."""
    order = np.argsort(-probabilities, axis=1, kind="stable")[:, :count]
    return order, np.take_along_axis(probabilities, order, axis=1)


def _named(classes: Sequence[str], order: Integers) -> list[list[str]]:
    return [[classes[number] for number in row] for row in order.tolist()]


def _extras(served: Served, request: PredictRequest, part: Part) -> dict[str, Sequence[Any]]:
    """What the request's options add to each prediction, or replace in it."""
    scored, start, stop, position = part
    model, probabilities = served.model, scored.posteriors.probabilities
    extras: dict[str, Sequence[Any]] = {}
    if request.ids is not None:
        extras["id"] = request.ids[position : position + stop - start]
    if request.min_confidence is not None:
        unsure = (probabilities[start:stop].max(axis=1) < request.min_confidence).tolist()
        rows = zip(unsure, scored.best[start:stop], strict=True)
        extras["label"] = [None if abstains else model.classes[best] for abstains, best in rows]
        extras["abstained"] = unsure
        served.meter.abstained(sum(unsure))
    if request.coverage is not None:
        sizes = model.class_sets(probabilities[start:stop], request.coverage).sum(axis=1)
        order, _ = _top(probabilities[start:stop], int(sizes.max()))
        ranked = zip(_named(model.classes, order), sizes.tolist(), strict=True)
        extras["classes"] = [names[:size] for names, size in ranked]
    if request.explain:
        from models.explain.local import explain

        extras["explanation"] = explain(model, scored.table, scored.posteriors)[start:stop]
    return extras
