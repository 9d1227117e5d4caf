"""Assemble the application."""

import asyncio
import gc
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from app import openapi, problems
from app.access.keyring import Keyring
from app.access.routes import router as access
from app.changes import Watcher
from app.console import routes as console
from app.corpora.routes import router as corpora
from app.db import Database
from app.embeddings.routes import router as embeddings
from app.erasure.routes import router as erasure
from app.feedback.routes import router as feedback
from app.gate.bodies import Bodies
from app.gate.gate import Gate
from app.insight.routes import router as insight
from app.jobs.routes import router as jobs
from app.jobs.waiters import Waiters
from app.monitoring import tallies
from app.monitoring.routes import router as monitoring
from app.overview.routes import router as overview
from app.overview.service import Overview
from app.prediction.cache import ModelCache
from app.prediction.directory import Directory
from app.prediction.predictor import Predictor
from app.prediction.routes import router as prediction
from app.protocols.routes import router as protocols
from app.registry.routes import router as registry
from app.retraining.routes import router as retraining
from app.scoring.routes import router as scoring
from app.settings import Settings
from app.traffic.meter import Meter
from app.traffic.recorder import Recorder
from app.traffic.routes import router as traffic
from app.transfer.routes import router as transfer

ROUTERS = (
    corpora,
    erasure,
    jobs,
    embeddings,
    prediction,
    registry,
    insight,
    access,
    monitoring,
    protocols,
    feedback,
    transfer,
    retraining,
    scoring,
    traffic,
    overview,
)


def create_app(settings: Settings) -> Gate:
    app = FastAPI(
        title="Sortal",
        version=version("sortal"),
        summary="Upload a labelled corpus, train a classifier, and get its posteriors.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_running,
    )
    state, database, directory = app.state, Database(settings), Directory()
    state.settings, state.database = settings, database
    state.keyring = Keyring(settings)
    state.watcher = Watcher(database, [state.keyring.read, directory.read])
    state.cache = ModelCache(settings, database, directory, state.watcher)
    state.predictor = Predictor(settings, state.cache)
    state.recorder, state.overview = Recorder(database), Overview(database)
    state.waiters = Waiters(database)
    state.bodies = Bodies(settings)
    problems.install(app)
    for router in ROUTERS:
        app.include_router(router)
    openapi.install(app)
    console.install(app)
    return Gate(app)


@asynccontextmanager
async def _running(app: FastAPI) -> AsyncIterator[None]:
    state = app.state
    chores = [
        state.watcher.run(on_change=state.cache.settle),
        state.cache.run(),
        state.waiters.run(),
        state.bodies.time_out_stalls(),
        state.recorder.run(),
        tallies.keep_saved(Meter.sum_up_all),
    ]
    tasks = [asyncio.create_task(chore) for chore in chores]
    for task in tasks:
        task.add_done_callback(_stop_if_failed)
    await state.watcher.catch_up()
    gc.freeze()  # or a full collection would stall requests for tens of ms
    yield
    for task in tasks:
        task.cancel()
    await state.recorder.stop()
    tallies.save()


def _stop_if_failed(chore: asyncio.Task[None]) -> None:
    """A worker that has lost a chore would look alive, and never be ready or current again."""
    if not chore.cancelled() and (error := chore.exception()):
        logging.getLogger(__name__).critical("A background task failed", exc_info=error)
        os._exit(1)
