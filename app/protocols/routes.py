"""The protocols' paths. Where a path names no version, production answers."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version as installed
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel
from starlette.datastructures import State

from app.gate.policy import Shortcut, policy
from app.monitoring.routes import readiness
from app.prediction.dependencies import AppCache
from app.prediction.predictor import Predictor
from app.prediction.served import Served
from app.protocols import inference, mlflow
from app.protocols.tensors import InferenceReply, InferenceRequest, ModelMetadata
from app.schemas import Name, VersionName

Protocol = Callable[[Predictor, Served, bytes, Mapping[bytes, bytes]], Awaitable[Response]]

SERVER_VERSION = installed("sortal")
TEXTS = ["I was charged twice this month"]
TENSOR = {"name": "text", "shape": [1], "datatype": "BYTES", "data": TEXTS}


class ServerMetadata(BaseModel):
    name: str = "sortal"
    version: str = SERVER_VERSION
    extensions: list[str] = ["binary_tensor_data"]


def _answered_by(protocol: Protocol) -> Shortcut:
    async def answer(
        state: State, path: dict[str, str], body: bytes, headers: Mapping[bytes, bytes]
    ) -> Response:
        predictor: Predictor = state["predictor"]
        served = await predictor.cache.named(path["model"], path.get("version"))
        return await protocol(predictor, served, body, headers)

    return answer


def _example(body: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"requestBody": {"content": {"application/json": {"example": body}, **more}}}


async def _served(request: Request, cache: AppCache) -> Served:
    return await cache.named(request.path_params["model"], request.path_params.get("version"))


PathServed = Annotated[Served, Depends(_served)]
server, v2_model, mlflow_model = APIRouter(), APIRouter(), APIRouter()


@server.get("")
@server.get("/", include_in_schema=False)
@policy("predict")
async def describe_server() -> ServerMetadata:
    return ServerMetadata()


@server.get("/health/live")
@policy("predict")
async def server_is_live() -> dict[str, bool]:
    return {"live": True}


@server.get("/health/ready", dependencies=[Depends(readiness)])
@policy("predict")
async def server_is_ready() -> dict[str, bool]:
    return {"ready": True}


@v2_model.get("", response_model=ModelMetadata)
@policy("predict")
async def describe_model(served: PathServed, cache: AppCache) -> Any:
    """An input for each of the model's columns, and the three outputs."""
    return {
        "name": served.entry.model,
        "versions": [str(number) for number in cache.numbers(served.entry.model)],
        "inputs": [
            {"name": column.name, "shape": [-1]}
            | {"datatype": "FP64" if column.kind == "number" and not column.dated else "BYTES"}
            for column in served.columns
        ],
        "outputs": list(inference.describe_outputs(served, -1).values()),
    }


@v2_model.get("/ready")
@policy("predict")
async def model_is_ready(served: PathServed) -> dict[str, str | bool]:
    return {"name": served.entry.model, "ready": True}


@v2_model.post(
    "/infer", response_model=InferenceReply, openapi_extra=_example({"inputs": [TENSOR]})
)
@policy("predict", shortcut=_answered_by(inference.infer))
async def infer(body: InferenceRequest) -> None:
    """Labels, posteriors and class names. Tensors may also be binary, in either direction."""


@mlflow_model.post(
    "/invocations",
    response_model=mlflow.InvocationReply,
    openapi_extra=_example({"inputs": TEXTS}, **{"text/csv": {"schema": {"type": "string"}}}),
)
@policy("predict", shortcut=_answered_by(mlflow.invoke))
async def invoke(body: mlflow.Invocation) -> None:
    """MLflow's scoring bodies. Labels, or posteriors if `params.predict_method` asks."""


async def _model(model: Name) -> None:
    """Only describes the path's parameter."""


async def _version(model: Name, version: VersionName) -> None:
    """Only describes the path's parameters."""


router = APIRouter(tags=["protocols"])
router.include_router(server, prefix="/v2")
for _root, _routes in (("/v2", v2_model), ("/v1", mlflow_model)):
    for _path, _named in (("{model}", _model), ("{model}/versions/{version}", _version)):
        router.include_router(
            _routes, prefix=f"{_root}/models/{_path}", dependencies=[Depends(_named)]
        )
