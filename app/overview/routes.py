from fastapi import APIRouter, Depends, Request

from app.overview.counters import this_server
from app.overview.schemas import Summary
from app.traffic.routes import caught_up

router = APIRouter(prefix="/v1", tags=["monitoring"])


@router.get("/summary", dependencies=[Depends(caught_up)])
def read_summary(request: Request) -> Summary:
    """What /metrics says, as JSON: jobs, each aliased version's health, and requests by route."""
    return Summary(**dict(request.app.state.overview.read()), server=this_server())
