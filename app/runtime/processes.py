"""Start a module's `main` in a process that cannot outlive its parent."""

import gc
import importlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial

RESTART_DELAY_SECONDS = 0.5
STOP_SECONDS = 28


def collect_garbage_seldom() -> None:
    """Imports and requests make next to no cycles, and looking for them is a quarter of a start."""
    gc.set_threshold(20_000)


def spawn(
    module: str, descriptors: Sequence[int] = (), niceness: int = 0
) -> subprocess.Popen[bytes]:
    """`main` is given the descriptors. -P keeps the working folder's own `app` from shadowing."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, module, str(niceness), *map(str, descriptors)],
        stdin=subprocess.PIPE,
        pass_fds=descriptors,
    )


def end(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.kill()


class Supervised(threading.Thread):
    """A process that is started again whenever it dies."""

    def __init__(
        self, module: str, descriptors: Sequence[int], on_death: Callable[[int], None]
    ) -> None:
        super().__init__(daemon=True)
        self._spawn = partial(spawn, module, descriptors)
        self._on_death = on_death
        self._stopping = threading.Event()
        self._replacing = threading.Lock()
        self._process = self._spawn()
        self.start()

    def run(self) -> None:
        while True:
            status = self._process.wait()
            # The pause also covers a SIGTERM to the whole group, which we have yet to act on.
            self._stopping.wait(RESTART_DELAY_SECONDS)
            with self._replacing:
                if self._stopping.is_set():
                    return
                end(self._process)
                self._process = self._spawn()
            self._on_death(status)

    def ask_to_stop(self) -> None:
        with self._replacing:
            self._stopping.set()
            self._process.terminate()

    def stop(self) -> None:
        self.ask_to_stop()
        self.join(STOP_SECONDS)
        end(self._process)


def _exit_with_parent() -> None:
    os.read(0, 1)  # the parent never writes, so this returns when it has gone, however it went
    os._exit(1)


if __name__ == "__main__":
    # Ctrl-C reaches the whole group, and it is for the parent to stop things in order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_seldom()
    os.nice(int(sys.argv[2]))  # before any thread starts: on Linux each has its own priority
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    importlib.import_module(sys.argv[1]).main(*map(int, sys.argv[3:]))
