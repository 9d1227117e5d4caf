"""Wake the service's other processes on this machine. Other machines find out by polling.

Each listener has a named pipe in its topic's folder. A ring carries no news: it only says that
looking now is worth while.
"""

import errno
import os
from contextlib import suppress
from typing import Literal

from app.runtime import scratch

Topic = Literal["changes", "queue", "ended", "scrape"]
POLL_SECONDS = 0.25


class Bell:
    def __init__(self, topic: Topic) -> None:
        # Opened under another name: `ring` removes a pipe that nobody has open.
        path = scratch.folder() / f"{topic}-{os.getpid()}"
        os.mkfifo(path)
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        path.replace(scratch.folder("bells", topic) / str(os.getpid()))

    def fileno(self) -> int:
        return self._pipe

    def silence(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._pipe, 1 << 16)


def ring(topic: Topic) -> list[int]:
    """Return the ids of the processes that are listening."""
    listeners = []
    for path in scratch.files(f"bells/{topic}/*"):
        try:
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as pipe:
                pipe.write(b".")
            listeners.append(int(path.name))
        except OSError as error:
            if error.errno == errno.ENXIO:
                path.unlink(missing_ok=True)
    return listeners
