"""The folder for everything that is written outside the database. It lasts for one run."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

VARIABLE = "_SORTAL_SCRATCH"
PREFIX = "sortal-run-"


def folder(*names: str) -> Path:
    path = Path(os.environ[VARIABLE], *names)
    path.mkdir(parents=True, exist_ok=True)
    return path


def files(pattern: str) -> list[Path]:
    """None, in a script that uses the services without being part of a run."""
    return list(Path(os.environ[VARIABLE]).glob(pattern)) if VARIABLE in os.environ else []


@contextmanager
def created() -> Iterator[None]:
    """Make the folder, and send this process's and its children's temporary files there."""
    for earlier in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/locked"):
        with suppress(OSError), _locked(earlier.parent):  # only if its run was killed
            shutil.rmtree(earlier.parent)
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name,
        _locked(Path(name)),
    ):
        Path(name, "locked").touch()
        os.environ[VARIABLE] = os.environ["TMPDIR"] = tempfile.tempdir = name
        _find_room_for_kernels()
        yield


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def _find_room_for_kernels() -> None:
    """Numba will not even read a cache that it cannot write, as on a read-only root."""
    named = os.environ.get("NUMBA_CACHE_DIR")
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    if any(map(_is_writable, [Path(named)] if named else [Path(__file__).parent, home])):
        return
    os.environ["NUMBA_CACHE_DIR"] = str(copy := folder("kernels"))
    for compiled in Path(named).glob("*/*") if named else ():
        shutil.copyfile(compiled, folder(copy.name, compiled.parent.name) / compiled.name)


def _is_writable(path: Path) -> bool:
    with suppress(OSError):
        path.mkdir(parents=True, exist_ok=True)
    return os.access(path, os.W_OK)
