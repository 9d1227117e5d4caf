"""What each column of a file holds, counted a batch at a time.

Columns are tested together, end to end, so that a wide table costs little more than a narrow one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import polars as pl

from app.corpora import dates, numbers
from app.corpora.reading.source import BATCH_CELLS
from app.corpora.schemas import Holds
from app.corpora.values import MISSING_NUMBERS

MOSTLY = 0.9
FEW_VALUES = 10
KEPT_LEVELS = 1_000
KEPT_CHARACTERS = 500_000
LONGEST_VALUE = 60  # bytes; anything longer is neither a number nor a date
MEASURED_CELLS = 500
SETTLED_CELLS = 3_000
SERIAL_FROM = 10_000
_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


@dataclass
class Survey:
    """`counts` has the cells that pass each test below, and `examples` one that does.

    A test stops once more of it could change nothing, so some counts say only "any".
    """

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    gaps: set[str] = field(default_factory=set)  # its ways of writing a missing number
    levels: set[str] | None = field(default_factory=set)  # None once too many, or of no use
    values: int = 0  # distinct ones; it stops growing with `levels`
    distinct_share: float = 0  # of the filled cells until then
    words: float = 0  # the mean length of a cell
    is_wordy: bool = False  # so plainly that its cells need no tests
    counts_from: float | None = None  # the first value, if each is one more than the last

    @property
    def present(self) -> int:
        """Cells that would not be missing in a column of numbers."""
        return self.counts["filled"] - self.counts["gap"]

    @property
    def holds(self) -> Holds:
        """What the cells are, but for a few strays."""
        if not self.present:
            return "nothing"
        if self.counts["date"] >= MOSTLY * self.present:
            return "dates"
        count = self.counts["number"] + self.counts["infinite"]
        # Among few values, such as 1, 2 and `3+`, a word is a level. Among many, it is a slip.
        is_slip = self.values > FEW_VALUES and count >= MOSTLY * self.present
        return "numbers" if count == self.present or is_slip else "words"


Columns = Sequence[tuple[Survey, pl.Series]]


def add_batch(surveys: list[Survey], batch: pl.DataFrame) -> None:
    is_first = not surveys
    surveys += [Survey() for _ in range(batch.width - len(surveys))]
    for survey in surveys:
        _settle(survey)
    filled = [pair for pair in zip(surveys, batch, strict=True) if pair[1].count()]
    for survey, cells in filled:
        if not survey.counts["filled"]:
            _measure(survey, cells)
        survey.counts["filled"] += cells.count()
        _add_levels(survey, cells)
    tested = [(survey, cells) for survey, cells in filled if not survey.is_wordy]
    # The first few rows settle most columns, which spares the rest the costly tests.
    head = min(MEASURED_CELLS, batch.height) if is_first else 0
    for start, rows in ((0, head), (head, batch.height - head)):
        step = BATCH_CELLS // max(1, rows) + 1
        for first in range(0, len(tested) if rows else 0, step):
            some = tested[first : first + step]
            _test([(survey, cells.slice(start, rows)) for survey, cells in some], rows)


def _settle(survey: Survey) -> None:
    """After this many cells, stop the work that can no longer change what a column is."""
    counts = survey.counts
    if counts["filled"] >= SETTLED_CELLS:
        if counts["not_number"] - counts["date"] > 0.75 * counts["filled"]:
            survey.is_wordy = True
        elif survey.values > FEW_VALUES and survey.holds == "numbers":
            survey.levels = None


def _measure(survey: Survey, cells: pl.Series) -> None:
    number = cells.cast(pl.Float64, strict=False)
    if number.count() == cells.count():
        survey.words = 1
        if (np.diff(number.to_numpy()) == 1).all():
            survey.counts_from = number[0]
        return
    sample = cells.drop_nulls().gather_every(cells.count() // MEASURED_CELLS + 1).str.head(300)
    cell = pl.col(sample.name)
    # In scripts without spaces, two characters make about a word.
    words = cell.str.count_matches(r"\S+") + cell.str.count_matches(_UNSPACED) // 2
    is_short = cell.str.len_bytes() <= LONGEST_VALUE
    could_be_value = cell.str.contains(r"\d") | cell.str.to_lowercase().is_in(MISSING_NUMBERS)
    measures = sample.to_frame().select(words.mean(), share=(is_short & could_be_value).mean())
    survey.words, share = measures.row(0)
    survey.is_wordy = share < 0.25 and cells.count() > 2 * MEASURED_CELLS


def _add_levels(survey: Survey, cells: pl.Series) -> None:
    if survey.levels is None:
        return
    distinct = cells.unique().drop_nulls()
    if len(distinct) <= KEPT_LEVELS:
        survey.levels.update(distinct.to_list())
        survey.values = len(survey.levels)
    else:
        survey.values += len(distinct)
    survey.distinct_share = survey.values / survey.counts["filled"]
    if survey.values > KEPT_LEVELS or sum(map(len, survey.levels)) > KEPT_CHARACTERS:
        survey.levels = None


def _test(columns: Columns, height: int) -> None:
    surveys = [survey for survey, _ in columns]
    cells = pl.concat([cells for _, cells in columns], rechunk=False).alias("cell")
    number = cells.cast(pl.Float64, strict=False).to_numpy().reshape(-1, height)
    is_plain = np.isfinite(number)
    tests = {
        "number": is_plain,
        "fraction": is_plain & (number != np.floor(number)),
        "serial": number >= SERIAL_FROM,
    }
    for test, passed in tests.items():
        for survey, count in zip(surveys, np.count_nonzero(passed, axis=1).tolist(), strict=True):
            survey.counts[test] += count

    # A true decimal point settles a column: it is no code, and `1.234` in it is no thousand.
    is_open = np.array([not (s.counts["point"] and s.counts["fraction"]) for s in surveys])
    is_telling = np.zeros_like(is_plain)
    if is_open.any():
        unsettled = pl.concat([cells for _, cells in compress(columns, is_open)], rechunk=False)
        has_zero = unsettled.str.starts_with("0") & (unsettled.str.len_bytes() > 1)
        telling = (has_zero | unsettled.str.contains(".", literal=True)).fill_null(False)
        is_telling[is_open] = telling.to_numpy().reshape(-1, height)
    is_other = cells.is_not_null().to_numpy().reshape(-1, height) & ~is_plain
    for chosen, make_tests in ((is_telling & is_plain, _plain_tests), (is_other, _other_tests)):
        if chosen.any():
            owners = np.repeat(np.arange(len(surveys)), np.count_nonzero(chosen, axis=1))
            found = cells.filter(chosen.ravel()).to_frame().with_columns(column=owners)
            _count(surveys, found.lazy(), make_tests())


def _plain_tests() -> dict[str, pl.Expr]:
    """For cells that Polars reads as finite numbers."""
    cell = pl.col("cell")
    could_be_thousands = cell.str.contains(_THOUSANDS)
    return {
        "leading_zero": cell.str.contains("^0[0-9]+$"),
        "point": cell.str.contains(".", literal=True) & ~could_be_thousands,
        "point_or_thousands": could_be_thousands,
    }


def _other_tests() -> dict[str, pl.Expr]:
    cell = pl.col("cell")
    is_gap = cell.str.to_lowercase().is_in(MISSING_NUMBERS)
    is_infinite = cell.str.contains(r"(?i)^[+-]?(?:inf|infinity|∞|[0-9.]+e\+?[0-9]{3,})$")
    with_point, with_comma = (cell.str.contains(numbers.SPELLINGS[mark]) for mark in (".", ","))
    is_number = (with_point | with_comma) & ~is_infinite
    is_date = cell.str.contains(dates.SPELLING) | cell.str.contains(dates.TIME_BEFORE_YEAR)
    return {
        "gap": is_gap,
        "number": is_number,
        "respelled": is_number,
        "infinite": is_infinite,
        "point": with_point & ~with_comma,
        "comma": with_comma & ~with_point,
        "point_or_thousands": with_point & with_comma & cell.str.contains(".", literal=True),
        "comma_or_thousands": with_point & with_comma & cell.str.contains(",", literal=True),
        "with_unit": cell.str.contains("^-?[0-9][0-9.,]* ?[A-Za-z°μ/]{1,8}$"),
        "date": is_date,
        "year_last": is_date & cell.str.contains(dates.YEAR_LAST),
        "day_first": is_date & cell.str.contains(dates.DAY_FIRST),
        "month_first": is_date & cell.str.contains(dates.MONTH_FIRST),
        "not_number": ~(is_gap | is_number | is_infinite),
    }


def _count(surveys: list[Survey], found: pl.LazyFrame, tests: dict[str, pl.Expr]) -> None:
    """The tests are costly, so each runs once on each distinct cell."""
    cell = pl.col("cell")
    distinct = found.filter(cell.str.len_bytes() <= LONGEST_VALUE).group_by("column", "cell").len()
    passed = distinct.with_columns(cell.str.normalize("NFKC"), typed=cell).with_columns(**tests)
    totals = passed.group_by("column").agg(
        *((pl.col(test) * pl.col("len")).sum() for test in tests),
        *(cell.filter(test).min().alias(f"{test} example") for test in tests),
        gaps=pl.col("typed").filter(tests.get("gap", pl.lit(False))),
    )
    for row in totals.collect().iter_rows(named=True):
        survey = surveys[row["column"]]
        survey.gaps.update(row["gaps"])
        for test in filter(row.get, tests):
            survey.counts[test] += row[test]
            survey.examples.setdefault(test, row[f"{test} example"])
