"""One Open Inference Protocol request, from its body to its reply."""

import math
import zlib
from collections.abc import Mapping
from functools import partial
from typing import Any, get_args

import orjson
from fastapi import Response

from app.corpora.names import quote
from app.gate.bodies import parse_request
from app.prediction.predictor import Predictor
from app.prediction.served import Part, Served
from app.protocols import answers, shapes
from app.protocols.shapes import invalid
from app.protocols.tensors import InferenceRequest, OutputName, packed
from app.settings import Settings

HEADER_LENGTH = "Inference-Header-Content-Length"
GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


async def infer(
    predictor: Predictor, served: Served, body: bytes, headers: Mapping[bytes, bytes]
) -> Response:
    if headers.get(b"content-encoding", b"identity") != b"identity":
        body = _unpacked(body, predictor.settings)
    length = headers.get(HEADER_LENGTH.lower().encode(), b"%d" % len(body))
    if not length.isdigit() or len(length) > 12 or int(length) > len(body):
        raise invalid(f"{HEADER_LENGTH} must be the size of the JSON that begins the body.")
    request = parse_request(InferenceRequest, body[: int(length)], predictor.settings)
    for tensor in request.inputs:  # before a small body is blown up into millions of objects
        predictor.check_size(tensor.shape[0], 1)
        predictor.settings.check("columns", math.prod(tensor.shape[1:]), "A tensor")
    inputs = _inputs(served, request, memoryview(body)[int(length) :])
    shapes.restore_codes(served.model.featuriser.table, inputs)
    wanted = _wanted(request)
    returned = len(served.model.classes) if "predict_proba" in wanted else 1
    render = partial(_render, served, wanted)
    parts = await predictor.run(served, inputs, render, classes_returned=returned)
    return _reply(served, request, wanted, parts, len(inputs))


def describe_outputs(served: Served, rows: int) -> dict[str, dict[str, Any]]:
    classes = len(served.model.classes)
    return {
        "predict": {"name": "predict", "datatype": "BYTES", "shape": [rows, 1]},
        "predict_proba": {"name": "predict_proba", "datatype": "FP64", "shape": [rows, classes]},
        "classes": {"name": "classes", "datatype": "BYTES", "shape": [classes]},
    }


def _unpacked(body: bytes, settings: Settings) -> bytes:
    try:
        body = zlib.decompressobj(GZIP_OR_ZLIB).decompress(body, settings.max_body_bytes + 1)
    except zlib.error:
        raise invalid("The body cannot be unpacked. Send it as gzip or deflate, or bare.") from None
    settings.check("body_bytes", len(body), "Unpacked, the request")
    return body


def _inputs(served: Served, request: InferenceRequest, binary: memoryview) -> list[Any]:
    declared = sum(tensor.binary_size or 0 for tensor in request.inputs)
    if declared != len(binary):
        raise invalid(
            f"The inputs' binary_data_size add up to {declared:,} bytes, but {len(binary):,} "
            f"follow the JSON. Check them and {HEADER_LENGTH}."
        )
    columns: dict[str, list[Any]] = {}
    for tensor in request.inputs:
        size, width = tensor.binary_size or 0, math.prod(tensor.shape[1:])
        values, binary = tensor.values(binary[:size]), binary[size:]
        if not values:
            raise invalid(f"The input {quote(tensor.name)} is empty. Send at least one row.")
        if width > 1 and len(request.inputs) == 1:
            rows = [values[at : at + width] for at in range(0, len(values), width)]
            return shapes.from_rows(served.columns, rows)
        if width > 1 or tensor.name in columns:
            raise invalid(f"Send {quote(tensor.name)} once, with the shape [rows] or [rows, 1].")
        columns[tensor.name] = values
    texts = [column.name for column in served.columns if column.kind == "text"]
    is_taken = any(column.name == "text" for column in served.columns)
    if "text" in columns and len(texts) == 1 and not is_taken and texts[0] not in columns:
        columns[texts[0]] = columns.pop("text")
    return shapes.from_columns(served.columns, columns)


def _wanted(request: InferenceRequest) -> dict[str, bool]:
    """The outputs to send, and whether each is binary."""
    usually = bool(request.parameters and request.parameters.binary_data_output)
    if not request.outputs:
        return dict.fromkeys(get_args(OutputName), usually)
    asked = {each.name: each.parameters and each.parameters.binary_data for each in request.outputs}
    return {name: usually if own is None else bool(own) for name, own in asked.items()}


def _render(served: Served, wanted: Mapping[str, bool], part: Part) -> dict[str, bytes]:
    encoded = {}
    for name, is_binary in wanted.items():
        if name == "predict_proba":
            numbers = answers.posteriors(part).ravel()
            encoded[name] = numbers.tobytes() if is_binary else answers.json_items(numbers)
        elif name == "predict" or part.position == 0:
            words = answers.labels(served, part) if name == "predict" else served.model.classes
            encoded[name] = packed(words) if is_binary else answers.json_items(words)
    return encoded


def _reply(
    served: Served,
    request: InferenceRequest,
    wanted: Mapping[str, bool],
    parts: list[dict[str, bytes]],
    rows: int,
) -> Response:
    described, outputs, binary = describe_outputs(served, rows), [], []
    for name, is_binary in wanted.items():
        pieces = [part[name] for part in parts if name in part]
        if is_binary:
            binary += pieces
            size = sum(map(len, pieces))
            outputs.append(described[name] | {"parameters": {"binary_data_size": size}})
        else:
            outputs.append(described[name] | {"data": answers.json_array(pieces)})
    reply = {"model_name": served.entry.model, "model_version": str(served.entry.number)}
    reply |= {} if request.id is None else {"id": request.id}
    head = orjson.dumps({**reply, "outputs": outputs})
    if not binary:
        return Response(head, media_type="application/json")
    headers = {HEADER_LENGTH: str(len(head))}
    return Response(b"".join([head, *binary]), 200, headers, "application/octet-stream")
