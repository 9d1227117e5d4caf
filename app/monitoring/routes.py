from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from pydantic import BaseModel

from app.access.keyring import cannot_check_keys
from app.errors import Unavailable
from app.gate.policy import policy
from app.monitoring import tallies
from app.overview import gauges
from app.overview.service import Overview
from app.prediction.dependencies import AppCache

router = APIRouter(tags=["monitoring"])


class Probe(BaseModel):
    status: str


@dataclass
class Scrape:
    overview: Overview

    def collect(self) -> Iterator[Metric]:
        yield from tallies.collect()
        yield from gauges.collect(self.overview)


@router.get("/healthz")
@policy("open")
async def health() -> Probe:
    """The process is alive."""
    return Probe(status="ok")


@router.get("/readyz")
@policy("open")
async def readiness(request: Request, cache: AppCache) -> Probe:
    """Models can answer. A dead runner, or a database that is briefly away, does not stop them."""
    if not cache.is_warm.is_set():
        raise Unavailable("starting", "The serving kernels are being compiled. Try again shortly.")
    if not request.app.state.keyring.is_fresh(request.app.state.watcher):
        raise cannot_check_keys()
    return Probe(status="ready")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """For Prometheus, summed over this server's workers."""
    scrape = Scrape(request.app.state.overview)
    return PlainTextResponse(generate_latest(scrape), media_type=CONTENT_TYPE_PLAIN_0_0_4)
