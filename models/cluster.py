"""Tasks on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from models.errors import LearningError
from models.parallel import Calls, Result, run_remotely, sent_to

CONNECT_SECONDS = 20
CALLS_AHEAD_PER_THREAD = 3


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send this thread's tasks to the Dask scheduler at this address, if there is one."""
    cluster = Cluster(scheduler) if scheduler else None
    try:
        with sent_to(cluster):
            yield
    finally:
        if cluster:
            cluster.close()


class Cluster:
    """It connects for its first task, so a job that has none does not need it."""

    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        self._client: Any = None

    def _connect(self) -> None:
        scheduler = self._scheduler
        try:
            from distributed import Client

            self._client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except ImportError as error:
            raise LearningError(
                "cluster_unavailable",
                "SORTAL_DASK_SCHEDULER is set, but Dask is missing. Install Sortal's extra `dask`.",
            ) from error
        except (OSError, ValueError) as error:
            raise LearningError(
                "cluster_unavailable",
                f"No Dask scheduler with a worker answers at {scheduler}. Start them, or unset "
                "SORTAL_DASK_SCHEDULER.",
            ) from error

    def close(self) -> None:
        if self._client:
            self._client.close()

    def run_each(self, task: Callable[..., Result], calls: Calls) -> Iterator[Result]:
        if not self._client:
            self._connect()
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm.core import CommClosedError

        try:
            yield from self._run_each(task, calls)
        except (KilledWorker, CancelledError, ClosedClientError, CommClosedError) as error:
            raise LearningError(
                "cluster_unavailable",
                "The Dask scheduler went away, or workers kept dying on one task, perhaps for lack "
                "of memory. See the cluster's logs, then submit the job again.",
            ) from error

    def _run_each(self, task: Callable[..., Result], calls: Calls) -> Iterator[Result]:
        ahead = CALLS_AHEAD_PER_THREAD * max(sum(self._client.nthreads().values()), 1)
        started: deque[Any] = deque()
        sent: dict[int, tuple[object, Any]] = {}
        for arguments in calls:
            # What a call shares with the one before it, such as the corpus, travels once.
            sent = {id(v): sent.get(id(v)) or (v, self._send(v)) for v in (task, *arguments)}
            values = [sent[id(value)][1] for value in (task, *arguments)]
            started.append(self._client.submit(run_remotely, *values, pure=False))
            if len(started) >= ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()

    def _send(self, value: object) -> Any:
        """As a task: the scheduler can repeat that, but scattered data dies with its worker."""
        import cloudpickle

        return self._client.submit(pickle.loads, cloudpickle.dumps(value), pure=False)
