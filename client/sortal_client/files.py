"""Sending and fetching files, in a way that a retry can start again."""

import io
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from sortal_client.errors import InvalidArgument
from sortal_client.steps import Steps, given, send

Location = str | os.PathLike[str]
File = Location | bytes | IO[bytes]


def is_file(source: object) -> bool:
    if isinstance(source, io.TextIOBase):
        raise InvalidArgument('Open the file in binary mode, "rb", or give its path.')
    is_stream = callable(getattr(source, "read", None))  # a frame may have a column named so
    return is_stream or isinstance(source, str | bytes | os.PathLike)


def send_file(method: str, where: str, source: File, options: Mapping[str, Any]) -> Steps[Any]:
    form = {
        name: json.dumps(value) if isinstance(value, Mapping) else value
        for name, value in given(**options).items()
    }
    with _rewindable(source) as file:
        return (yield from send(method, where, form=form, file=file, slow=True))


def download(where: str, target: Location, query: Mapping[str, Any]) -> Steps[Path]:
    """The target appears whole or not at all."""
    target = Path(target)
    partial = target.parent / f".sortal-{uuid.uuid4().hex}.part"
    try:
        with partial.open("xb") as file:
            yield from send("GET", where, query=query, download_to=file, slow=True)
        if target.exists() and not target.is_file():  # a pipe or a device is written, not replaced
            with partial.open("rb") as whole, target.open("wb") as stream:
                shutil.copyfileobj(whole, stream)
        else:
            partial.replace(target.resolve())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    finally:
        partial.unlink(missing_ok=True)
    return target


@contextmanager
def _rewindable(source: File) -> Iterator[IO[bytes]]:
    """A stream is copied: a pipe cannot be read twice, and gzip's length is not its file's."""
    with ExitStack() as stack:
        if isinstance(source, bytes):
            yield io.BytesIO(source)
        elif isinstance(source, str | os.PathLike) and Path(source).is_file():
            yield stack.enter_context(Path(source).open("rb"))
        else:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(Path(source).open("rb"))
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            copy.flush()
            yield copy
