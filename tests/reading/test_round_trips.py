"""Random tables, written in each format and read back."""

import csv
import gzip
import io
import json
import math
import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.corpora import conversion, dates, numbers
from app.corpora.reading import dialects, json_stream, records
from app.corpora.reading.deciding import plan_corpus
from app.corpora.reading.staging import stage
from app.corpora.schemas import ReadOptions
from app.corpora.storage import LABEL
from app.corpora.values import bind_inputs
from app.errors import Invalid, SortalError
from app.limits import CorpusLimits
from models.table import Column
from tests.api.corpora.shortcuts import workbook, zipped

NAMES = ("text", "amount", "code", "label")
COLUMNS = [Column("text", "text"), Column("amount", "number"), Column("code", "category")]

texts = st.text(" ab\"',;|\t\n\\{}é字👍", min_size=1, max_size=30).map(str.strip).filter(bool)
amounts = (
    st.none() | st.integers(-(10**9), 10**9) | st.floats(-1e12, 1e12).map(lambda x: round(x, 2))
)
tables = st.lists(
    st.tuples(
        texts,
        amounts,
        st.sampled_from(["01", "1", "1.0", "a b", None]),
        st.sampled_from(["NA", "1", "1.0", "é"]),
    ),
    max_size=12,
).map(lambda rows: [("first", 0.5, "007", "1"), *rows])


def as_delimited(rows, delimiter, encoding="utf-8", decimal=".", **dialect):
    text = io.StringIO()
    spelt = [(t, "" if a is None else str(a).replace(".", decimal), *rest) for t, a, *rest in rows]
    csv.writer(text, delimiter=delimiter, **dialect).writerows([NAMES, *spelt])
    return text.getvalue().encode(encoding)


def as_objects(rows):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


def as_parquet(rows):
    file = io.BytesIO()
    pl.DataFrame(as_objects(rows)).write_parquet(file)
    return file.getvalue()


WRITERS = {
    "csv": lambda rows: as_delimited(rows, ",", lineterminator="\n"),
    "german csv": lambda rows: as_delimited(rows, ";", "utf-8-sig", ","),
    "tsv": lambda rows: as_delimited(rows, "\t", "utf-16"),
    "bars, gzip": lambda rows: gzip.compress(as_delimited(rows, "|", quoting=csv.QUOTE_ALL)),
    "json": lambda rows: json.dumps(as_objects(rows)).encode(),
    "json lines": lambda rows: "\n".join(map(json.dumps, as_objects(rows))).encode(),
    "parquet": as_parquet,
    "xlsx": lambda rows: workbook(Data=[NAMES, *rows]),
}


def read(content, columns=COLUMNS):
    with stage(io.BytesIO(content), ReadOptions(), CorpusLimits()) as staged:
        frame = pl.concat(plan_corpus(staged).frames())
    table, faults = conversion.to_table(frame, dict(zip(columns, frame.columns[1:], strict=False)))
    assert not faults
    return list(zip(*map(plain, table.values.values()), frame[LABEL], strict=True))


def plain(values):
    return [None if isinstance(v, float) and math.isnan(v) else v for v in values]


@pytest.mark.parametrize("format", WRITERS)
@given(rows=tables)
def test_a_table_is_read_back_equal(format, rows):
    assert read(WRITERS[format](rows)) == rows


@given(st.lists(st.tuples(texts, st.sampled_from("abé")), max_size=8))
def test_documents_are_read_back_equal(drawn):
    rows = sorted([("one", "a"), ("two", "b"), *drawn], key=lambda row: row[1])
    folders = zipped({f"{label}/{n:02}.txt": text for n, (text, label) in enumerate(rows)})
    assert read(folders, COLUMNS[:1]) == rows
    one_line = [(text.replace("\n", " "), label) for text, label in rows]
    tagged = "".join(f"__label__{label} {text}\n" for text, label in one_line)
    assert read(tagged.encode(), COLUMNS[:1]) == one_line


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "json lines"])
@given(rows=tables, size=st.integers(1, 200))
def test_batches_may_end_anywhere(format, rows, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dialects, "BATCH_BYTES", size)
        patch.setattr(records, "BATCH_CELLS", size)
        patch.setattr(json_stream, "READ_CHARACTERS", size)
        assert read(WRITERS[format](rows)) == rows


@pytest.mark.parametrize("format", WRITERS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(format):
    chance = random.Random(format)
    content = WRITERS[format]([(f'say "{n}", é', n / 4, "01", "ab"[n % 2]) for n in range(9)])
    refusals = 0
    for _ in range(40):
        damaged = bytearray(content)
        for _ in range(chance.randint(1, 4)):
            damaged[chance.randrange(len(damaged))] = chance.choice(b'\0\xff",\n{]\x7f9')
        try:
            read(bytes(damaged), [])
        except SortalError:
            refusals += 1
    assert refusals


@given(
    st.lists(
        st.from_regex(numbers.PLAIN, fullmatch=True) | st.text("01.,e-+_xnaif ?٣", max_size=5),
        min_size=1,
    )
)
def test_a_column_converts_as_its_cells_do_one_by_one(cells):
    column = Column("x", "number")
    converted, faults = conversion.convert(pl.Series(cells), column)
    for position, cell in enumerate(cells):
        try:
            alone = bind_inputs([column], [{"x": cell}]).values["x"]
        except Invalid:
            assert position in faults
        else:
            assert position not in faults
            assert plain(alone) == plain(converted[position : position + 1])


@given(st.dates(), st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]))
def test_dates_are_read_back_equal(day, spelling):
    day = day.replace(year=1904 + day.year % 40 * 4)  # leap years, so every day exists
    assert dates.respell(day.strftime(spelling), day_first=True) == day.isoformat()
