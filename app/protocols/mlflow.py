"""One request in MLflow's scoring protocol, from its body to its reply."""

import asyncio
import csv
import io
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, Self

import orjson
from fastapi import Response
from pydantic import BaseModel, Field, StrictInt, model_validator
from python_multipart.multipart import parse_options_header

from app.corpora.names import match
from app.gate.bodies import parse_request
from app.prediction.predictor import Predictor
from app.prediction.served import Part, Served
from app.protocols import answers, shapes
from app.protocols.shapes import invalid
from app.schemas import RequestBody
from models.table import Column

FORMS = ("dataframe_split", "dataframe_records", "instances", "inputs")


class Split(BaseModel):
    columns: list[str | StrictInt] | None = None
    data: list[Any]


class Params(RequestBody):
    predict_method: Literal["predict", "predict_proba"] = "predict"


class Invocation(BaseModel):
    """Exactly one of the four forms of data."""

    dataframe_split: Split | None = None
    dataframe_records: list[dict[str, Any]] | None = None
    instances: list[Any] | dict[str, Any] | None = None
    inputs: list[Any] | dict[str, Any] | str | None = None
    params: Params | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if sum(getattr(self, form) is not None for form in FORMS) != 1:
            raise ValueError(f"give exactly one of {', '.join(FORMS)}")
        return self


class InvocationReply(BaseModel):
    predictions: list[str] | list[list[float]]
    classes: list[str] | None = Field(None, description="With predict_proba: the columns' order.")


async def invoke(
    predictor: Predictor, served: Served, body: bytes, headers: Mapping[bytes, bytes]
) -> Response:
    media_type, options = parse_options_header(headers.get(b"content-type"))
    if media_type.lower() in (b"text/csv", b"application/csv"):
        encoding, params = options.get(b"charset", b"utf-8").decode("latin-1"), None
        inputs = await asyncio.to_thread(_from_csv, predictor, served.columns, body, encoding)
    else:
        request = parse_request(Invocation, body, predictor.settings)
        inputs, params = _from_json(served.columns, request), request.params
    if not inputs:
        raise invalid("There are no rows. Send at least one.")
    shapes.restore_codes(served.model.featuriser.table, inputs)
    classes = served.model.classes
    if params and params.predict_method == "predict_proba":
        parts = await predictor.run(served, inputs, _posteriors, classes_returned=len(classes))
        reply = {"predictions": answers.json_array(parts), "classes": classes}
    else:
        parts = await predictor.run(served, inputs, partial(_labels, served), classes_returned=1)
        reply = {"predictions": answers.json_array(parts)}
    return Response(orjson.dumps(reply), media_type="application/json")


def _labels(served: Served, part: Part) -> bytes:
    return answers.json_items(answers.labels(served, part))


def _posteriors(part: Part) -> bytes:
    return answers.json_items(answers.posteriors(part))


def _from_json(columns: Sequence[Column], request: Invocation) -> list[Any]:
    if split := request.dataframe_split:
        names = [str(name) for name in split.columns or ()]
        # pandas numbers the columns of a frame that was made without names.
        is_named = split.columns and split.columns != list(range(len(names)))
        return shapes.from_rows(columns, split.data, names if is_named else None)
    given = request.dataframe_records or request.instances or request.inputs or []
    if isinstance(given, str):
        return [given]
    if isinstance(given, dict):
        lists = {name: v if isinstance(v, list) else [v] for name, v in given.items()}
        return shapes.from_columns(columns, lists)
    return shapes.from_rows(columns, given) if given and isinstance(given[0], list) else given


def _from_csv(
    predictor: Predictor, columns: Sequence[Column], body: bytes, encoding: str
) -> list[Any]:
    csv.field_size_limit(max(csv.field_size_limit(), len(body)))
    rows: list[list[Any]] = []
    try:
        text = io.TextIOWrapper(
            io.BytesIO(body.removeprefix(b"\xef\xbb\xbf")), encoding, newline=""
        )
        reader = filter(None, csv.reader(text, strict=True))
        names = next(reader, [])
        for row in reader:
            rows.append(row)
            predictor.check_size(len(rows), 1)
    except (ValueError, LookupError, csv.Error) as error:
        raise invalid(
            f"The CSV cannot be read: {error}. Send it in UTF-8, with a header."
        ) from None
    inputs = shapes.from_rows(columns, rows, names)
    # In a file, NaN is how a gap is written.
    for name in filter(None, (match(c.name, names) for c in columns if c.kind == "number")):
        for record in inputs:
            if record[name].lower() == "nan":
                record[name] = None
    return inputs
