from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.datastructures import State

from app.errors import Invalid, TooLarge
from app.gate.bodies import parse_json
from app.gate.policy import policy
from app.prediction import replies
from app.prediction.dependencies import AppPredictor
from app.prediction.predictor import Predictor
from app.prediction.schemas import ArraysReply, ObjectsReply, PredictRequest
from app.registry.service import PRODUCTION
from app.schemas import Name

router = APIRouter(prefix="/v1/models", tags=["prediction"])

FORMATS: dict[str, tuple[Callable[..., Any], Callable[..., Response]]] = {
    "objects": (replies.as_objects, replies.join_objects),
    "arrays": (replies.as_arrays, replies.join_arrays),
}
_validate = PredictRequest.__pydantic_validator__.validate_python


def _without_fastapi(state: State, path: dict[str, str], body: bytes) -> Awaitable[Response]:
    """FastAPI's routing and dependencies cost more than the prediction does."""
    predictor: Predictor = state["predictor"]
    try:
        request = _validate(parse_json(body, predictor.settings.max_json_depth))
    except ValidationError as error:
        raise RequestValidationError(error.errors(include_input=False)) from None
    return predict(path["model"], request, predictor)


@router.post("/{model}/predict", response_model=ObjectsReply | ArraysReply)
@policy("predict", shortcut=_without_fastapi)
async def predict(model: Name, body: PredictRequest, predictor: AppPredictor) -> Response:
    """A posterior for every class, for each input, in the inputs' order."""
    inputs, reference = body.inputs, body.version
    if body.ids is not None and len(body.ids) != len(inputs):
        raise Invalid(
            "invalid_request",
            f"There are {len(body.ids):,} ids for {len(inputs):,} inputs. Send one for each.",
        )
    if reference is None:
        reference = PRODUCTION
    elif isinstance(reference, str) and reference.isdecimal():
        reference = int(reference)
    served = await predictor.cache.get(model, reference)
    encode, join = FORMATS[body.format]
    render = partial(encode, served, body)
    if body.explain:
        if len(inputs) > (limit := predictor.settings.max_explained_inputs):
            raise TooLarge(
                "too_many_inputs",
                f"explain takes up to {limit:,} inputs a request, and this one has "
                f"{len(inputs):,}. Send fewer, or raise SORTAL_MAX_EXPLAINED_INPUTS.",
            )
        return join(served, await predictor.run_in_thread(served, inputs, render))
    classes = len(served.model.classes)
    returned = min(body.top_k, classes) if body.top_k else classes
    return join(served, await predictor.run(served, inputs, render, classes_returned=returned))
