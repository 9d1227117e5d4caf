"""Independent tasks, on every core."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from joblib import Parallel, delayed

Result = TypeVar("Result")


def run_each(task: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
    """Yield `task(*arguments)` for each call, in order. Kernels release the GIL, so threads do."""
    pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator", batch_size=1)
    results: Iterator[Result] = pool(delayed(task)(*arguments) for arguments in calls)
    return results
