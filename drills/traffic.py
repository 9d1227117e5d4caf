"""Made-up corpora, and callers that keep going in the background."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

# The service as it is shipped, where the tests' defaults differ.


def documents(rows, classes=5, seed=0):
    draw = random.Random(seed)

    def document(label):
        words = [f"w{draw.randrange(2000)}" for _ in range(10)] + [f"c{label}", f"d{label}"]
        return {"text": " ".join(words), "label": f"class {label}"}

    return [document(row % classes) for row in range(rows)]


@contextmanager
def repeating(*steps, pause=0.0):
    """Repeat each step in a thread of its own. A step's exception is raised on leaving."""
    stop = threading.Event()

    def repeat(step):
        while not stop.wait(pause):
            step()

    with ThreadPoolExecutor(len(steps)) as threads:
        loops = [threads.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            stop.set()
    for loop in loops:
        loop.result()


def megabytes(process):
    return process.memory_info().rss / 2**20
