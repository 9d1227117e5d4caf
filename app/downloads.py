"""Files to download."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    import polars as pl

# What a spreadsheet would run as a formula. Plain signed numbers, such as the label -1, are safe.
FORMULA = r"^[\s\x00]*[=+\-@＝＋－＠]|^[\t\r\n]"
SIGNED_NUMBER = r"^[+-][0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?$"
CHUNK_BYTES = 1 << 20


def attachment(name: str) -> dict[str, str]:
    """The header, for a name that needs no escaping."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def chunks_of(file: BinaryIO) -> Iterator[bytes]:
    """From its start. The file is closed at the end."""
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def safe_csv(frame: "pl.DataFrame", *, header: bool = True) -> bytes:
    """CSV in which text stays text: an apostrophe goes before whatever would be a formula."""
    import polars as pl

    def defused(text: pl.Series) -> pl.Series:
        runs = text.str.contains(FORMULA) & ~text.str.contains(SIGNED_NUMBER)
        return ("'" + text).zip_with(runs.fill_null(False), text)

    names = defused(pl.Series(frame.columns, dtype=pl.String))
    columns = [
        defused(cells) if cells.dtype == pl.String else cells for cells in frame.iter_columns()
    ]
    safe = pl.DataFrame([cells.alias(name) for cells, name in zip(columns, names, strict=True)])
    return safe.write_csv(include_header=header).encode()
