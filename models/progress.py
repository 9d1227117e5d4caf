"""Progress of nested pieces of work."""

from collections.abc import Callable

# Told the share of some piece of work that is done, from 0 to 1.
Tick = Callable[[float], None]
Progress = Callable[[float, str], None]  # the same, with the stage's name


def part_of(tick: Tick, start: float, end: float) -> Tick:
    return lambda share: tick(start + share * (end - start))


def stage(progress: Progress, name: str, start: float, end: float) -> Tick:
    progress(start, name)
    return part_of(lambda share: progress(share, name), start, end)
