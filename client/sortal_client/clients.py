"""The two clients. They share every operation, and differ only in how they wait."""

import asyncio
import functools
import os
import time
from collections.abc import Callable, Coroutine
from contextlib import aclosing, closing
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload

import httpx

from sortal_client import corpora, jobs, keys, monitoring, prediction, registry, steps
from sortal_client.address import find_url, is_this_machine
from sortal_client.errors import InvalidArgument, SortalError
from sortal_client.exchange import Exchange
from sortal_client.steps import Call, Result, Steps

Arguments = ParamSpec("Arguments")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)
Transport = TypeVar("Transport", httpx.BaseTransport, httpx.AsyncBaseTransport)

TIMEOUT_SECONDS = 60
CONNECT_SECONDS = 5
RETRIES = 5


class Operation(Generic[Arguments, Result]):
    """A method that blocks on a Client, and is awaited on an AsyncClient."""

    def __init__(self, plan: Callable[Arguments, Steps[Result]]) -> None:
        self._plan, self.__doc__ = plan, plan.__doc__

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self
        return functools.wraps(self._plan)(lambda *a, **k: client._run(self._plan(*a, **k)))


class Operations:
    upload = Operation(corpora.upload)
    append = Operation(corpora.append)
    replace = Operation(corpora.replace)
    corpus = Operation(corpora.corpus)
    rows = Operation(corpora.rows)
    correct_labels = Operation(corpora.correct_labels)
    restore = Operation(corpora.restore)
    delete_corpus = Operation(corpora.delete_corpus)
    corpora = Operation(corpora.corpora)

    train = Operation(jobs.train)
    encoders = Operation(jobs.encoders)
    retrain = Operation(jobs.retrain)
    score = Operation(jobs.score)
    score_corpus = Operation(jobs.score_corpus)
    download_scores = Operation(jobs.download_scores)
    wait = Operation(jobs.wait)
    job = Operation(jobs.job)
    cancel = Operation(jobs.cancel)
    delete_job = Operation(jobs.delete_job)
    jobs = Operation(jobs.jobs)

    models = Operation(registry.models)
    model = Operation(registry.model)
    version = Operation(registry.version)
    metrics = Operation(registry.metrics)
    evaluate = Operation(registry.evaluate)
    compare = Operation(registry.compare)
    promote = Operation(registry.promote)
    roll_back = Operation(registry.roll_back)
    history = Operation(registry.history)
    export_version = Operation(registry.export_version)
    import_version = Operation(registry.import_version)
    delete_alias = Operation(registry.delete_alias)
    delete_version = Operation(registry.delete_version)
    delete_model = Operation(registry.delete_model)

    predict = Operation(prediction.predict)
    shares = Operation(prediction.shares)
    feedback = Operation(prediction.feedback)

    traffic = Operation(monitoring.traffic)
    drift = Operation(monitoring.drift)
    live_accuracy = Operation(monitoring.live_accuracy)
    append_feedback = Operation(monitoring.append_feedback)

    create_key = Operation(keys.create_key)
    revoke_key = Operation(keys.revoke_key)
    keys = Operation(keys.keys)

    request = Operation(steps.request)


class Connection(Generic[Http, Transport]):
    _http: Http
    _http_type: type[Http]

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        transport: Transport | None = None,
    ) -> None:
        address = find_url(url)
        key = (api_key or os.environ.get("SORTAL_API_KEY", "")).strip()
        if not key.isprintable():  # httpx's own error would quote the key
            raise InvalidArgument("The API key holds a control character. Copy it again.")
        to_connect = min(timeout or CONNECT_SECONDS, CONNECT_SECONDS)
        options: dict[str, Any] = {
            "base_url": address,
            "headers": {"Authorization": f"Bearer {key}".encode()} if key else {},
            "timeout": httpx.Timeout(timeout, connect=to_connect),
            "transport": transport,
            # A proxy cannot reach this machine, and would see the key.
            "trust_env": not is_this_machine(address),
        }
        self._http, self._retries = self._http_type(**options), retries


class Client(Operations, Connection[httpx.Client, httpx.BaseTransport]):
    """`url` and `api_key` default to SORTAL_URL and SORTAL_API_KEY. Threads may share one."""

    _http_type = httpx.Client

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, plan: Steps[Any]) -> Any:
        outcome = None
        with closing(plan):
            while isinstance(step := _resume(plan, outcome), Call):
                try:
                    outcome = self._send(step)
                except SortalError as error:
                    outcome = error
        return step

    def _send(self, call: Call) -> Any:
        exchange = Exchange(self._http, call, self._retries)
        while True:
            try:
                with closing(self._http.send(exchange.request(), stream=True)) as response:
                    if call.download_to and response.is_success:
                        call.download_to.writelines(response.iter_bytes())
                    else:
                        response.read()
                return exchange.result(response)
            except httpx.HTTPError as failure:
                time.sleep(exchange.pause_after(failure))


class AsyncClient(Operations, Connection[httpx.AsyncClient, httpx.AsyncBaseTransport]):
    """Like Client, with every method awaited."""

    _http_type = httpx.AsyncClient

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _run(self, plan: Steps[Any]) -> Any:
        outcome = None
        with closing(plan):
            while isinstance(step := _resume(plan, outcome), Call):
                try:
                    outcome = await self._send(step)
                except SortalError as error:
                    outcome = error
        return step

    async def _send(self, call: Call) -> Any:
        exchange = Exchange(self._http, call, self._retries)
        while True:
            try:
                response = await self._http.send(exchange.request(), stream=True)
                async with aclosing(response):
                    if call.download_to and response.is_success:
                        async for chunk in response.aiter_bytes():
                            call.download_to.write(chunk)
                    else:
                        await response.aread()
                return exchange.result(response)
            except httpx.HTTPError as failure:
                await asyncio.sleep(exchange.pause_after(failure))


def _resume(plan: Steps[Any], outcome: Any) -> Any:
    """The plan's next call, or its result."""
    try:
        return plan.throw(outcome) if isinstance(outcome, SortalError) else plan.send(outcome)
    except StopIteration as end:
        return end.value
