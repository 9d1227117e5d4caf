"""Independent tasks, on every core of this machine or on a Dask cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")
Calls = Iterable[tuple[Any, ...]]

_thread = threading.local()  # `is_busy` inside a task; `cluster` where a job has one


@cache
def _machine_cores() -> int:
    import joblib

    return int(joblib.cpu_count())  # follows the CPU affinity and a cgroup's quota


def cores() -> int:
    """How many threads a library may start here: inside a task, the other cores are taken."""
    return 1 if getattr(_thread, "is_busy", False) else _machine_cores()


def run_each(task: Callable[..., Result], calls: Calls) -> Iterator[Result]:
    """Yield `task(*arguments)` for each call, in order. Kernels release the GIL, so threads do.

    A task may run on another machine, so it must return its work, not write it into its arguments.
    It may itself call `run_each`, which then uses only cores that are idle.
    """
    if cluster := getattr(_thread, "cluster", None):
        return cluster.run_each(task, calls)  # type: ignore[no-any-return]
    if _machine_cores() == 1 or getattr(_thread, "is_remote", False):
        return (task(*arguments) for arguments in calls)
    return _pool().run_each(task, calls)


@contextmanager
def sent_to(cluster: Any) -> Iterator[None]:
    """Have this thread's tasks run by something else that has a `run_each`."""
    _thread.cluster = cluster
    try:
        yield
    finally:
        _thread.cluster = None


def run_remotely(task: Callable[..., Result], *arguments: Any) -> Result:
    """On a Dask worker, whose other threads have tasks of their own."""
    _thread.is_busy = _thread.is_remote = True
    return task(*arguments)


class _Pool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._threads = ThreadPoolExecutor(
            size, initializer=setattr, initargs=(_thread, "is_busy", True)
        )
        self._unfinished = 0
        self._changed = threading.Condition()

    def run_each(self, task: Callable[..., Result], calls: Calls) -> Iterator[Result]:
        is_nested = getattr(_thread, "is_busy", False)
        started: deque[Future[Result]] = deque()
        try:
            for arguments in calls:
                if is_nested:
                    started.append(self._start_if_idle(task, arguments))
                else:
                    started.append(self._start(task, arguments))
                    # Calls are drawn only a little ahead: their arguments may be large.
                    with self._changed:
                        self._changed.wait_for(lambda: self._unfinished < 2 * self._size)
                while started and started[0].done():
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        finally:
            for future in started:
                future.cancel()

    def _start(self, task: Callable[..., Result], arguments: tuple[Any, ...]) -> Future[Result]:
        with self._changed:
            self._unfinished += 1
            future = self._threads.submit(task, *arguments)
        future.add_done_callback(self._finished)
        return future

    def _start_if_idle(
        self, task: Callable[..., Result], arguments: tuple[Any, ...]
    ) -> Future[Result]:
        """Otherwise the work is done here: a task that waited on the queue could wait for ever."""
        with self._changed:
            if self._unfinished < self._size:
                return self._start(task, arguments)
        done: Future[Result] = Future()
        done.set_result(task(*arguments))
        return done

    def _finished(self, _: object) -> None:
        with self._changed:
            self._unfinished -= 1
            self._changed.notify_all()


@cache
def _pool() -> _Pool:
    return _Pool(_machine_cores())
