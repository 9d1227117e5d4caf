"""Loaded versions, bounded in bytes. Those with an alias are loaded ahead and dropped last."""

import asyncio
import logging
import os
from collections import OrderedDict
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from app import blobs
from app.changes import Watcher
from app.db import Database
from app.errors import Unavailable, database_away
from app.failures import diagnose
from app.monitoring.metrics import CACHE_BYTES, CACHE_VERSIONS, MODEL_LOADS
from app.prediction.by_class import ByClass
from app.prediction.decimals import MANY
from app.prediction.directory import Directory, Entry
from app.prediction.served import Served
from app.registry.service import PRODUCTION
from app.runtime.resources import WORKERS_VARIABLE, model_cache_bytes
from app.settings import Settings
from app.traffic.meter import Meter
from models import storage
from models.embeddings.allowed import Encoders
from models.errors import LearningError
from models.model import Model
from models.warm import warm_up_serving

log = logging.getLogger(__name__)


def warm_up() -> None:
    warm_up_serving()
    ByClass(["a", "b"]).encode(np.full((MANY, 2), 0.5))


class ModelCache:
    def __init__(
        self, settings: Settings, database: Database, directory: Directory, watcher: Watcher
    ) -> None:
        self._database, self._directory, self._watcher = database, directory, watcher
        self._limit = model_cache_bytes(settings)
        # Half of a worker's share of the cores is left for everything else that it serves.
        self.encoders = Encoders(settings.encoders, sharers=2 * int(os.environ[WORKERS_VARIABLE]))
        self._loaded: OrderedDict[str, Served] = OrderedDict()  # by file, last used last
        self._loading: dict[str, asyncio.Task[Served]] = {}
        self._unloadable: set[str] = set()
        self._threads = ThreadPoolExecutor(2)
        self._changed = asyncio.Event()
        self.is_warm = asyncio.Event()

    async def get(self, model: str, reference: int | str) -> Served:
        """A version, by number or alias. For one that is loaded, nothing is awaited."""
        entry = self._directory.entries.get((model, reference))
        if entry is None:
            if not await self._watcher.catch_up():
                raise database_away()
            entry = self._directory.entries.get((model, reference))
            if entry is None:
                raise self._directory.missing(model, reference)
        if served := self._loaded.get(entry.file_id):
            self._loaded.move_to_end(entry.file_id)
            return served
        try:
            return await self._load_once(entry)
        except Unavailable:
            # What looks like damage may be a deletion that this worker has yet to hear of.
            await self._watcher.catch_up()
            if self._directory.entries.get((model, reference)) != entry:
                return await self.get(model, reference)
            raise

    def named(self, model: str, reference: int | str | None) -> Coroutine[Any, Any, Served]:
        """A version as callers name it: digits are its number, and nothing means production."""
        if isinstance(reference, str) and reference.isdecimal() and len(reference) <= 100:
            reference = int(reference)
        return self.get(model, PRODUCTION if reference is None else reference)

    def numbers(self, model: str) -> list[int]:
        entries = self._directory.entries.values()
        return sorted({entry.number for entry in entries if entry.model == model})

    def settle(self) -> None:
        """Follow a change to the directory."""
        Meter.keep_only(self._directory.entries)
        self._evict()
        self._changed.set()

    async def run(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._threads, warm_up)
        self.is_warm.set()
        while True:
            await self._changed.wait()
            self._changed.clear()
            for entry in self._directory.aliased():
                is_wanted = (
                    entry.file_id not in self._loaded and entry.file_id not in self._unloadable
                )
                if is_wanted and CACHE_BYTES.values[()] + entry.memory_bytes <= self._limit:
                    await asyncio.gather(self._load_once(entry), return_exceptions=True)

    def _load_once(self, entry: Entry) -> asyncio.Future[Served]:
        if entry.file_id not in self._loading:
            self._loading[entry.file_id] = asyncio.create_task(self._load(entry))
        return asyncio.shield(self._loading[entry.file_id])

    async def _load(self, entry: Entry) -> Served:
        try:
            await self.is_warm.wait()
            model = await asyncio.get_running_loop().run_in_executor(
                self._threads, self._read, entry
            )
            if model.embedded_by:  # on another thread: a download must not hold up other loads
                with _loading(entry):
                    await asyncio.to_thread(model.attach, self.encoders.find)
        except Exception as error:
            failure = diagnose(error)
            MODEL_LOADS.values["failed",] += 1
            about = {"model": entry.model, "version": entry.number, "code": failure.code}
            log.error("A version cannot be loaded", extra=about)
            if failure.code != "database_unavailable":
                self._unloadable.add(entry.file_id)  # until a request asks for it
            raise failure from None
        finally:
            del self._loading[entry.file_id]
        MODEL_LOADS.values["loaded",] += 1
        served = self._loaded[entry.file_id] = Served(entry, model)
        self._evict()
        return served

    def _read(self, entry: Entry) -> Model:
        with _loading(entry):
            with self._database.read() as session:
                data = blobs.load(session, entry.file_id)
            model = storage.load(data)
        _ = model.nbytes  # counted here, off the event loop
        return model

    def _evict(self) -> None:
        entries, aliased = self._directory.entries, set(self._directory.aliased())
        for served in list(self._loaded.values()):
            if entries.get(served.entry[:2]) != served.entry:
                del self._loaded[served.entry.file_id]
        total = self._bytes()
        for served in sorted(self._loaded.values(), key=lambda served: served.entry in aliased):
            # One version stays even if it is too large: loading it for each request is worse.
            if total <= self._limit or len(self._loaded) == 1:
                break
            del self._loaded[served.entry.file_id]
            total = self._bytes()
        CACHE_BYTES.values[()], CACHE_VERSIONS.values[()] = total, len(self._loaded)

    def _bytes(self) -> int:
        """An encoder counts once, however many versions share it."""
        models = [served.model for served in self._loaded.values()]
        encoders = {model.encoder for model in models if model.encoder}
        return sum(model.nbytes for model in models) + sum(each.nbytes for each in encoders)


@contextmanager
def _loading(entry: Entry) -> Iterator[None]:
    try:
        yield
    except (Unavailable, LearningError) as error:
        code = "damaged_model" if error.code == "damaged_file" else error.code
        raise Unavailable(
            code, f"Version {entry.number} of {entry.model!r} cannot be loaded. {error}"
        ) from None
