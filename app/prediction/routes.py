from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from starlette.datastructures import State

from app.errors import Invalid, TooLarge
from app.gate.bodies import parse_request
from app.gate.policy import policy
from app.prediction import replies
from app.prediction.dependencies import AppPredictor
from app.prediction.predictor import Predictor
from app.prediction.schemas import ArraysReply, ObjectsReply, PredictRequest
from app.schemas import Name

router = APIRouter(prefix="/v1/models", tags=["prediction"])

FORMATS: dict[str, tuple[Callable[..., Any], Callable[..., Response]]] = {
    "objects": (replies.as_objects, replies.join_objects),
    "arrays": (replies.as_arrays, replies.join_arrays),
}


def _without_fastapi(
    state: State, path: dict[str, str], body: bytes, _headers: object
) -> Awaitable[Response]:
    """FastAPI's routing and dependencies cost more than the prediction does."""
    predictor: Predictor = state["predictor"]
    request = parse_request(PredictRequest, body, predictor.settings)
    return predict(path["model"], request, predictor)


@router.post("/{model}/predict", response_model=ObjectsReply | ArraysReply)
@policy("predict", shortcut=_without_fastapi)
async def predict(model: Name, body: PredictRequest, predictor: AppPredictor) -> Response:
    """A posterior for every class, for each input, in the inputs' order."""
    inputs = body.inputs
    if body.ids is not None and len(body.ids) != len(inputs):
        raise Invalid(
            "invalid_request",
            f"There are {len(body.ids):,} ids for {len(inputs):,} inputs. Send one for each.",
        )
    served = await predictor.cache.named(model, body.version)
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
