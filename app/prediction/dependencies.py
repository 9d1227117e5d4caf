"""What routes receive of the prediction path."""

from typing import Annotated, cast

from fastapi import Depends, Request

from app.prediction.cache import ModelCache
from app.prediction.predictor import Predictor


async def _predictor(request: Request) -> Predictor:
    return cast(Predictor, request.app.state.predictor)


async def _cache(request: Request) -> ModelCache:
    return cast(ModelCache, request.app.state.cache)


AppPredictor = Annotated[Predictor, Depends(_predictor)]
AppCache = Annotated[ModelCache, Depends(_cache)]
