"""Tell a file's format from its content, since names mislead, and hand it to its reader."""

import gzip
import re
import tempfile
import zipfile
import zlib
from typing import IO, BinaryIO

from app.corpora.names import listing
from app.corpora.reading import delimited, documents, parquet, records, workbook
from app.corpora.reading.json_stream import BETWEEN_VALUES
from app.corpora.reading.source import Batches, Source, unreadable
from app.corpora.reading.text import check_is_text, open_text, rewind
from app.corpora.schemas import Format
from app.errors import TooLarge

COPY_BYTES = 1 << 20
START_CHARACTERS = 1 << 14
GZIP, ZIP, PARQUET, OLD_EXCEL = b"\x1f\x8b", b"PK", b"PAR1", b"\xd0\xcf\x11\xe0"
OTHER_PACKINGS = (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!")
TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet")
ZIP_DIRECTORY_BYTES = 128 << 20
_DAMAGED = (
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    NotImplementedError,
    UnicodeError,
)


def read(file: BinaryIO, source: Source) -> Batches:
    try:
        yield from _read(file, source)
    except _DAMAGED as error:
        raise unreadable(
            f"The file cannot be unpacked ({error}). Save and send it again."
        ) from None


def _read(file: BinaryIO, source: Source) -> Batches:
    file.seek(0)
    magic = file.read(8)
    file.seek(0)
    if magic.startswith(GZIP):
        with gzip.open(file) as packed:
            yield from _unpack(packed, "gzip", source)
    elif magic.startswith((ZIP + b"\3\4", ZIP + b"\5\6")):
        _check_directory(file)
        with zipfile.ZipFile(file) as archive:
            yield from _read_zip(file, archive, source)
    elif magic.startswith((PARQUET + b"\x15", PARQUET + b"\x19")):
        yield from parquet.read(file, source)
    elif magic.startswith(OLD_EXCEL):
        raise unreadable("This is an xls or password-protected workbook. Save it as xlsx or CSV.")
    elif magic.startswith(OTHER_PACKINGS):
        raise unreadable("The file is compressed, but not with gzip or zip. Unpack it first.")
    else:
        with open_text(file, source) as text:
            start = rewind(text).read(START_CHARACTERS)
            check_is_text(start)
            source.has_line_feeds = not re.match(r"[^\r\n]*\r+[^\r\n]", start)
            match source.options.format or _text_format(start):
                case "delimited":
                    yield from delimited.read(text, source)
                case "fasttext":
                    yield from documents.read_fasttext(text, source)
                case _:
                    yield from records.read(text, source)


def _text_format(start: str) -> Format:
    if re.match(
        BETWEEN_VALUES + r'(\{\s*(["\'}]|\w+\s*:)|\[\s*(\{|\[|\]\s*$|"[^"\n]*"\s*[,\]]))', start
    ):
        return "json"
    lines = [line for line in start.splitlines()[:20] if line.strip()]
    # A tag that runs into a delimiter is a cell of a table.
    tags = [documents.TAG.search(line) for line in lines]
    tagged = sum(bool(tag and not re.search("[,;|].", tag[1])) for tag in tags)
    has_header = not tags[0] and re.search("[,;\t|]", lines[0])
    return "fasttext" if tagged > len(lines) / 2 and not has_header else "delimited"


def _check_directory(file: BinaryIO) -> None:
    """zipfile reads the whole list of files on opening, into about ten times its size."""
    end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    if end and end[zipfile._ECD_SIZE] > ZIP_DIRECTORY_BYTES:  # type: ignore[attr-defined]
        raise TooLarge(
            "too_many_files",
            f"The zip's list of files is over {ZIP_DIRECTORY_BYTES >> 20} MiB, which is about a "
            "million files. Send them as CSV or JSON Lines, or append them in several zips.",
        )


def _read_zip(file: BinaryIO, archive: zipfile.ZipFile, source: Source) -> Batches:
    # zipfile stops at the declared sizes, so they can be trusted.
    entries = documents.visible_files(archive)
    source.limits.check("unpacked_bytes", sum(e.file_size for e in archive.infolist()), "The zip")
    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise unreadable("The zip is protected by a password. Pack it again without one.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise unreadable("The zip uses an unusual compression. Pack it again with deflate.")
        if entry.header_offset < 0:
            raise zipfile.BadZipFile("a part of it is lost")
    if any(entry.filename.startswith("xl/workbook.") for entry in entries):
        yield from workbook.read(file, archive, source)
    elif {"mimetype", "[Content_Types].xml"} & set(archive.namelist()):
        raise unreadable("This office document is not an xlsx workbook. Save it as xlsx or CSV.")
    elif table := _only_table(entries):
        with archive.open(table) as packed:
            yield from _unpack(packed, "zip", source)
    else:
        yield from documents.read_folders(archive, source)


def _only_table(entries: list[zipfile.ZipInfo]) -> zipfile.ZipInfo | None:
    """The data in a zip that has no class folders, beside any notes."""
    if len({entry.filename.rpartition("/")[0] for entry in entries} - {""}) > 1:
        return None
    tables = [entry for entry in entries if entry.filename.lower().endswith(TABLE_SUFFIXES)]
    if len(tables) > 1:
        names = listing(entry.filename for entry in tables)
        raise unreadable(f"The zip has several tables: {names}. Send one, and append the others.")
    found = tables or entries
    return found[0] if len(found) == 1 else None


def _unpack(packed: gzip.GzipFile | IO[bytes], compression: str, source: Source) -> Batches:
    if source.reading.compression:
        raise unreadable("The file is compressed twice. Unpack it once and send it again.")
    source.reading.compression = compression
    with tempfile.TemporaryFile() as file:
        while block := packed.read(COPY_BYTES):
            file.write(block)
            source.limits.check("unpacked_bytes", file.tell(), "Unpacked, the file")
        yield from _read(file, source)
