"""This server's Prometheus counters, as JSON."""

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any

from app.monitoring import metrics, tallies
from app.overview.schemas import Requests, RouteRequests, ThisServer


def this_server() -> ThisServer:
    found = tallies.totals()

    def total(tally: tallies.Tally) -> int:
        return int(sum(cells[0] for cells in found[tally].values()))

    statuses: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for (*route, status), (count,) in found[metrics.REQUESTS].items():
        statuses[tuple(route)][status[0]] += int(count)
    timings = found[metrics.REQUEST_SECONDS]
    routes = [
        RouteRequests(
            method=method,
            route=route,
            p50_seconds=_quantile(cells, 0.5),
            p99_seconds=_quantile(cells, 0.99),
            **_requests(statuses[method, route], cells[-1]),
        )
        for (method, route), cells in sorted(timings.items())
    ]
    seconds = sum(cells[-1] for cells in timings.values())
    return ThisServer(
        predictions=total(metrics.PREDICTIONS),
        abstentions=total(metrics.ABSTENTIONS),
        cache_bytes=total(metrics.CACHE_BYTES),
        cache_versions=total(metrics.CACHE_VERSIONS),
        restarts=total(metrics.RESTARTS),
        requests=Requests(**_requests(sum(statuses.values(), Counter()), seconds)),
        routes=routes,
    )


def _requests(by_first_digit: Counter[str], seconds: float) -> dict[str, Any]:
    total = by_first_digit.total()
    return {
        "total": total,
        "client_errors": by_first_digit["4"],
        "server_errors": by_first_digit["5"],
        "mean_seconds": seconds / total if total else None,
    }


def _quantile(cells: list[float], share: float) -> float:
    bounds, so_far = metrics.REQUEST_SECONDS.bounds, list(accumulate(cells[:-1]))
    return bounds[min(bisect_left(so_far, share * so_far[-1]), len(bounds) - 1)]
