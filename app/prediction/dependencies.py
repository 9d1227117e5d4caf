"""What routes receive of the prediction path."""

from typing import Annotated, cast

from fastapi import Depends, Request

from app.prediction.cache import ModelCache
from app.prediction.predictor import Predictor
from app.schemas import Name, VersionNumber
from models.model import Model


async def _predictor(request: Request) -> Predictor:
    return cast(Predictor, request.app.state.predictor)


async def _cache(request: Request) -> ModelCache:
    return cast(ModelCache, request.app.state.cache)


AppPredictor = Annotated[Predictor, Depends(_predictor)]
AppCache = Annotated[ModelCache, Depends(_cache)]


async def _loaded(model: Name, version: VersionNumber, cache: AppCache) -> Model:
    return (await cache.get(model, version)).model


# For a route whose path has {model} and {version}.
LoadedModel = Annotated[Model, Depends(_loaded)]
