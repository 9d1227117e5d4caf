"""Excel workbooks."""

import re
import zipfile
from typing import BinaryIO

import fastexcel
import polars as pl

from app.corpora.names import listing, match, quote
from app.corpora.reading import grid
from app.corpora.reading.source import BATCH_CELLS, Batches, Source, cells, unreadable
from app.errors import Invalid

SCAN_BYTES = 4 << 20
_CELL_ADDRESS = r"""<(?:\w+:)?c\s[^>]*?\br=["'][A-Za-z]+[0-9]+["'](?:[^>]*[^/>])?>"""


def read(file: BinaryIO, archive: zipfile.ZipFile, source: Source) -> Batches:
    source.reading.format = "xlsx"
    for entry in archive.infolist():
        if re.fullmatch(r"xl/.*\.xml", entry.filename) and "sheets/" in entry.filename:
            source.limits.check("workbook_cells", _extent(archive, entry), "A sheet")
    file.seek(0)
    try:
        book = fastexcel.read_excel(file.read())
        name = source.reading.sheet = _choose_sheet(book, source)
        frame = _load(book, name, source)
    except (fastexcel.FastExcelError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0][:200]
        raise unreadable(f"The workbook cannot be read ({cause}). Save it again.") from None

    layout = grid.find_layout(_top(frame, source), source)
    source.names = layout.header or [""] * frame.width
    slices = frame.slice(layout.first_row).iter_slices(BATCH_CELLS // frame.width + 1)
    yield from grid.data_rows(map(cells, slices), layout, source)


def _extent(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> int:
    """Rows times columns. Two cells far apart make a tiny file that is huge in memory."""
    rows = columns = 0
    with archive.open(entry) as sheet:
        tail = ""
        while block := sheet.read(SCAN_BYTES):
            text = tail + block.decode(errors="replace")
            tail = text[-200:]
            found = pl.Series([text]).str.extract_all(_CELL_ADDRESS).item()
            address = found.str.extract_groups(r"""\br=["']([A-Za-z]+)([0-9]{1,15})""").struct
            rows = max(rows, address[1].cast(pl.Int64).max() or 0)
            for letters in address[0].unique():
                places = enumerate(reversed(letters.upper()[:8]))
                columns = max(columns, sum((ord(c) - ord("@")) * 26**at for at, c in places))
    return rows * columns


def _top(frame: pl.DataFrame, source: Source) -> list[list[str]]:
    wanted = grid.SAMPLE_ROWS + (source.options.skip_rows or 0)
    return [list(row) for row in frame.head(wanted).fill_null("").iter_rows()]


def _choose_sheet(book: fastexcel.ExcelReader, source: Source) -> str:
    names, wanted = book.sheet_names, source.options.sheet
    if not names:
        raise unreadable("The workbook has no sheets. Save it again.")
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        if found := match(wanted, names) or numbered.get(wanted):
            return found
        raise Invalid(
            "unknown_sheet",
            f"No sheet is named {quote(wanted)}. Choose one of {listing(names)}, or its number "
            "from 1.",
            choices=names,
        )
    if len(names) == 1:
        return names[0]

    tables, named = [], []
    for name in names:
        sheet = book.load_sheet(name, header_row=None, n_rows=grid.PREAMBLE_ROWS, dtypes="string")
        if sheet.visible == "visible" and sheet.height > 1 and sheet.width > 1:
            tables.append((sheet.total_height, name))
            rows = _top(sheet.to_polars(), source)
            named += [name] * any(match(n, r) for r in rows for n in source.expected or ["label"])
    # Notes and summaries beside the data are small.
    longest = max(tables, default=(0, ""))[0]
    candidates = named or [name for height, name in tables if height > longest / 5] or names[:1]
    if len(candidates) > 1:
        raise Invalid(
            "ambiguous_sheet",
            f"The sheets {listing(candidates)} each hold a table. Name one with the option sheet.",
            choices=candidates,
        )
    if len(tables) > 1:
        source.warnings.append(
            f"Only the sheet {quote(candidates[0])} was read. The option sheet chooses another."
        )
    return candidates[0]


def _load(book: fastexcel.ExcelReader, name: str, source: Source) -> pl.DataFrame:
    def load(dtype: fastexcel.DType) -> pl.DataFrame:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        source.limits.check("columns", sheet.width, "The sheet")
        return sheet.to_polars()

    # As strings, numbers are rounded to nine decimals; as floats, words are lost.
    columns = []
    for text, exact in zip(load("string"), load("float"), strict=True):
        is_rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
        dated = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
        columns.append(exact.cast(pl.String).zip_with(is_rounded, dated))
    return pl.DataFrame(columns)
