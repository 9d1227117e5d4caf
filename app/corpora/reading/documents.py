"""Formats that hold only a text and its label: fastText's lines, and a zip of class folders."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import TextIO

from app.corpora.names import listing, quote
from app.corpora.reading.source import (
    BATCH_BYTES,
    BATCH_CELLS,
    Batches,
    Source,
    from_columns,
    multi_label,
    unreadable,
)
from app.corpora.reading.text import lines, open_text, rewind
from app.errors import Invalid
from app.limits import too_long

TAG = re.compile(r"(?<!\S)__label__(\S+)")
UTF8_NAME = 0x800
SYSTEM_FILES = ("__MACOSX", "Thumbs.db", "desktop.ini")


def read_fasttext(text: TextIO, source: Source) -> Batches:
    def rows() -> Iterator[tuple[str, str]]:
        for number, line in enumerate(lines(rewind(text), source), 1):
            tags = list(dict.fromkeys(TAG.findall(line)))
            if len(tags) > 1:
                raise multi_label(f"line {number} has the labels {listing(tags)}")
            if line.strip():
                yield TAG.sub("", line), "".join(tags)
            else:
                source.leave_out("empty", 1)

    source.reading.format = "fasttext"
    source.names = ["text", "label"]
    return _batches(rows())


def visible_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files that a person put in a zip, without those that their computer added."""
    return [
        entry
        for entry in archive.infolist()
        if not entry.is_dir()
        and not any(part.startswith(".") or part in SYSTEM_FILES for part in _path(entry))
    ]


def _path(entry: zipfile.ZipInfo) -> tuple[str, ...]:
    name = entry.filename
    if not entry.flag_bits & UTF8_NAME:
        # macOS writes UTF-8 without saying so, and zipfile then reads it as code page 437.
        as_utf8 = name.encode("cp437", "replace").decode(errors="replace")
        name = name if "\ufffd" in as_utf8 or "?" in as_utf8 else as_utf8
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/"))).parts


def read_folders(archive: zipfile.ZipFile, source: Source) -> Batches:
    """Each file is a document, labelled by the folder that holds it."""
    entries = sorted(((_path(e), e) for e in visible_files(archive)), key=lambda pair: pair[0])
    source.limits.check("rows", len(entries), "The zip")
    folders = {path[:-1] for path, _ in entries}
    # A folder with folders in it only wraps the classes, so its own files are notes.
    wrappers = {folder[:depth] for folder in folders for depth in range(len(folder))} | {()}
    if not folders - wrappers:
        raise unreadable(
            "The zip has no folders of documents. Pack a folder of text files for each class, "
            "or a single table."
        )

    def rows() -> Iterator[tuple[str, str, str]]:
        for path, entry in entries:
            if path[:-1] in wrappers:
                source.leave_out("outside the class folders", 1)
            else:
                yield _document(archive, entry, source), path[-2], "/".join(path)

    source.reading.format = "folders"
    source.names = ["text", "label", "file"]
    return _batches(rows())


def _document(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, source: Source) -> str:
    place = f"In the zip, {quote(entry.filename)}"
    if entry.file_size > source.longest_record:
        raise too_long(place, entry.file_size // 4, source.limits.max_document_chars)
    try:
        with open_text(io.BytesIO(archive.read(entry)), source) as text:
            document = rewind(text).read()
    except Invalid as error:
        raise Invalid(error.code, f"{place} cannot be read. {error.detail}") from None
    if document.startswith(("%PDF", "PK\3\4")) or document.count("\0") > 1:
        raise unreadable(f"{place} is not plain text. Convert it, or leave it out.")
    return document


def _batches(rows: Iterable[tuple[str, ...]]) -> Batches:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row[0])
        if size > BATCH_BYTES or len(batch) * len(row) > BATCH_CELLS:
            yield from_columns(list(zip(*batch, strict=True)))
            batch, size = [], 0
    if batch:
        yield from_columns(list(zip(*batch, strict=True)))
