"""Receiving an upload: a form with a file, or a JSON body, streamed to a scratch file."""

import json
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Request
from pydantic import ValidationError
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from app.corpora.schemas import ColumnOptions, ReadOptions
from app.errors import Invalid
from app.limits import CorpusLimits
from models.errors import describe_invalid

if TYPE_CHECKING:
    from app.corpora.reading.staging import Staged

Options = TypeVar("Options", bound=ReadOptions)

FORM_BYTES = 1 << 20  # all of a form but its file
WRITE_BYTES = 1 << 20
FILE_FIELDS = ReadOptions.model_fields.keys() - ColumnOptions.model_fields.keys()
LIST_FIELDS = ("text_columns", "missing_values", "columns")
# Further uploads wait on disk, holding no thread, so that reading leaves room for predictions.
READERS = CapacityLimiter(2)


@dataclass
class Upload:
    file: BinaryIO
    limits: CorpusLimits
    is_form: bool
    fields: dict[str, Any] = field(default_factory=dict)

    def options(self, schema: type[Options]) -> Options:
        """A form's fields; or a JSON body's, once it has been staged."""
        try:
            return schema.model_validate(self.fields)
        except ValidationError as error:
            raise Invalid("invalid_request", describe_invalid(error.errors())) from None

    @contextmanager
    def staged(self, schema: type[ReadOptions], expected: Sequence[str] = ()) -> Iterator["Staged"]:
        """Read the rows. This takes a while, so call it in a thread."""
        from app.corpora.reading import staging

        if self.is_form:
            with staging.stage(self.file, self.options(schema), self.limits, expected) as staged:
                yield staged
        else:
            with staging.stage_request(self.file, self.limits, self.fields) as staged:
                for name in self.fields.keys() & FILE_FIELDS:
                    raise _invalid(f"{name} says how to read a file. Leave it out of a JSON body.")
                staged.source.options = self.options(schema)
                yield staged


@asynccontextmanager
async def receive(request: Request, limits: CorpusLimits) -> AsyncIterator[Upload]:
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    is_form = media_type.lower() == b"multipart/form-data"
    if not is_form and media_type.lower().startswith(
        (b"text/csv", b"text/tab", b"application/oct")
    ):
        raise _invalid("Send the file as a form's field `file`, as curl -F file=@data.csv does.")
    allowance = FORM_BYTES * is_form
    declared = request.headers.get("content-length", "0")
    limits.check("upload_bytes", int(declared) - allowance, "The upload")

    # The file has no name, so nothing is left behind even if the process is killed.
    with tempfile.TemporaryFile() as file:
        upload = Upload(file, limits, is_form)
        try:
            form = _Form(upload, parameters.get(b"boundary", b"")) if is_form else None
            await _stream(request, form.parser.write if form else file.write, limits, allowance)
        except FormParserError:
            raise _invalid("The body is not valid multipart/form-data. Send it again.") from None
        if form:
            form.finish()
        yield upload


async def _stream(
    request: Request, write: Callable[[bytes], int], limits: CorpusLimits, allowance: int
) -> None:
    """The gate times out a body that stalls."""
    pending, size, written = [], 0, 0
    async for chunk in request.stream():
        pending.append(chunk)
        size += len(chunk)
        limits.check("upload_bytes", size - allowance, "The upload")
        if size - written >= WRITE_BYTES:
            await to_thread.run_sync(write, b"".join(pending))
            pending, written = [], size
    await to_thread.run_sync(write, b"".join(pending))


class _Form:
    """Writes the field `file` to the upload's file, and keeps the others."""

    def __init__(self, upload: Upload, boundary: bytes) -> None:
        self.upload = upload
        self.parts: list[tuple[str, bytearray]] = []
        self.headers = bytearray()
        self.field_bytes, self.is_complete = 0, False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_value": self._add_header,
                "on_header_end": lambda: self.headers.extend(b"\n"),
                "on_headers_finished": self._begin_part,
                "on_part_data": self._add_data,
                "on_end": lambda: setattr(self, "is_complete", True),
            },
        )

    def _keep(self, target: bytearray, data: bytes) -> None:
        self.field_bytes += len(data) + 1
        if self.field_bytes > FORM_BYTES:
            raise _invalid("The form's fields are too long. Send the data in the field `file`.")
        target += data

    def _add_header(self, data: bytes, start: int, end: int) -> None:
        self._keep(self.headers, data[start:end])

    def _begin_part(self) -> None:
        found = (parse_options_header(bytes(line))[1] for line in self.headers.split(b"\n"))
        name = next((given[b"name"] for given in found if b"name" in given), b"")
        if name == b"file" and any(earlier == "file" for earlier, _ in self.parts):
            raise _invalid("The form has several files. Send one, then append the others.")
        self.parts.append((name.decode(errors="replace"), bytearray()))
        self._keep(self.headers, b"")
        self.headers.clear()

    def _add_data(self, data: bytes, start: int, end: int) -> None:
        name, value = self.parts[-1]
        if name == "file":
            self.upload.file.write(memoryview(data)[start:end])
            self.upload.limits.check("upload_bytes", self.upload.file.tell(), "The upload")
        else:
            self._keep(value, data[start:end])

    def finish(self) -> None:
        if not self.is_complete:
            raise _invalid("The form ends before its closing boundary. Send it again.")
        if not any(name == "file" for name, _ in self.parts):
            raise _invalid("The form has no field `file`. With curl, add -F file=@data.csv.")
        fields = self.upload.fields
        for name, data in self.parts:
            value = data.decode(errors="replace")
            if not value:  # as a browser sends a field that was left alone
                continue
            if name in LIST_FIELDS:
                entries = _json(value) if value.startswith('["') else [value]
                fields.setdefault(name, []).extend(entries)
            else:
                fields[name] = _json(value) if name == "kinds" else value


def _json(value: str) -> Any:
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        raise _invalid(
            'In a form, write kinds as JSON, like {"zip": "category"}, and a list as JSON or by '
            "repeating its field."
        ) from None


def _invalid(detail: str) -> Invalid:
    return Invalid("invalid_request", detail)
