"""Bytes as text, and text as lines."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO, TextIO

from charset_normalizer import from_bytes

from app.corpora.reading.source import Source, unreadable
from app.errors import Invalid
from app.limits import too_long

# Left free to choose, the library reads Spanish as Baltic. Other encodings have to be named.
ENCODINGS = {"utf_8": "utf-8", "utf_16": "utf-16", "cp1252": "windows-1252"}
MOST_CHAOS = 0.5
SAMPLE_BYTES = 1 << 16


def find_encoding(file: BinaryIO) -> str:
    # The first bytes that are not ASCII are the ones that tell, however late they come.
    file.seek(0)
    blocks = iter(lambda: file.read(SAMPLE_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii()), b"")
    sample += file.read(SAMPLE_BYTES)
    if more := file.read(4):
        sample = _whole_characters(sample + more)
    readings = from_bytes(
        sample, cp_isolation=list(ENCODINGS), threshold=1000, preemptive_behaviour=False
    )
    possible = {name for reading in readings for name in reading.could_be_from_charset}
    # Russian or Chinese decodes as Windows-1252 too, but into words made of accents alone.
    if re.search(rb"[\x80-\xff]{4}", sample) and all(r.chaos > MOST_CHAOS for r in readings):
        possible.discard("cp1252")
    for name, label in ENCODINGS.items():
        if name in possible:
            return label
    raise _wrong_encoding("The file is not text in UTF-8, UTF-16 or Windows-1252.")


def _whole_characters(sample: bytes) -> bytes:
    """Cut a sample where that splits no character of UTF-8, nor a unit of UTF-16."""
    end = len(sample) - 2
    while end > 2 and (0x80 <= sample[end] < 0xC0 or 0xDC <= sample[end + 1] < 0xE0):
        end -= 2
    return sample[:end]


@contextmanager
def open_text(file: BinaryIO, source: Source) -> Iterator[TextIO]:
    """The file's text. `rewind` goes to its start."""
    encoding = source.reading.encoding = source.options.encoding or find_encoding(file)
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        yield text
    except UnicodeError as error:
        near = getattr(error, "object", b"")[max(0, getattr(error, "start", 0) - 20) :][:30]
        raise _wrong_encoding(f"The file is not valid {encoding}, near {near!r}.") from None
    finally:
        if not file.closed:
            text.detach()


def rewind(text: TextIO) -> TextIO:
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def lines(text: TextIO, source: Source) -> Iterator[str]:
    """Lines with their ends, from the current position. An endless one is never read whole."""
    longest, begun = source.longest_record, list[str]()
    room = longest
    while line := text.readline(room):
        room -= len(line)
        if not room:
            raise too_long("The file", longest, source.limits.max_document_chars)
        if line[-1] == "\r" and source.has_line_feeds:
            # pandas leaves a text's bare CR unquoted. It ends no row, so it becomes a space.
            begun.append(line[:-1])
            continue
        if begun:
            line, begun = " ".join(begun) + ("\r" if line == "\r\n" else " ") + line, []
        room = longest
        yield line
    if begun:
        yield " ".join(begun)


def all_lines(text: TextIO, source: Source) -> Iterator[str]:
    """The same from the start, in runs for as long as they are plain. It reads ahead."""

    def runs() -> Iterator[Iterator[str]]:
        rewind(text)
        while True:
            start, run = text.tell(), text.read(SAMPLE_BYTES) + text.readline(SAMPLE_BYTES)
            if not run.endswith("\n") or run.count("\r") > run.count("\r\n"):
                break
            yield io.StringIO(run, newline="")
        text.seek(start)
        yield lines(text, source)

    return chain.from_iterable(runs())


def check_is_text(start: str) -> None:
    if start.count("\0") > len(start) / 10:
        raise _wrong_encoding("The file is full of NUL bytes, like UTF-16 with no byte-order mark.")
    if not start.strip():
        raise Invalid("no_rows", "The file is empty. Send one with a row for each example.")
    if start.lstrip().lower().startswith(("<!doctype", "<html", "<?xml", "%pdf")):
        raise unreadable("The file is a web page, XML or PDF. Export its table as CSV or xlsx.")


def _wrong_encoding(cause: str) -> Invalid:
    return Invalid(
        "wrong_encoding",
        f"{cause} If it is text, name its encoding with the option encoding (such as utf-16-le, "
        "windows-1251 or gb18030), or save it as UTF-8.",
    )
