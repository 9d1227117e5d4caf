"""What each column of a file holds, counted a batch at a time."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from app.corpora import dates, numbers
from app.corpora.values import MISSING_NUMBERS

KEPT_LEVELS = 1_000
LONGEST_VALUE = 60  # bytes; anything longer is neither a number nor a date
MEASURED_VALUES = 500
_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


@dataclass
class Survey:
    """`counts` has the rows that pass each of the tests below, `examples` a cell that does."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)
    distinct: int = 0  # summed over batches, so too high where `levels` is None
    levels: set[str] | None = field(default_factory=set)  # None once there are too many
    words: float = 0  # the mean length of a cell
    counts_up: bool = False  # like row numbers

    @property
    def present(self) -> int:
        """Cells that would not be missing in a column of numbers."""
        return self.counts["filled"] - self.counts["gap"]

    @property
    def values(self) -> int:
        return self.distinct if self.levels is None else len(self.levels)

    @property
    def distinct_share(self) -> float:
        return self.values / max(1, self.counts["filled"])


def _plain_tests() -> dict[str, pl.Expr]:
    """For cells that Polars reads as finite numbers."""
    cell, number = pl.col("cell"), pl.col("number")
    has_point = cell.str.contains(".", literal=True)
    could_be_thousands = cell.str.contains(_THOUSANDS)
    return {
        "number": pl.lit(True),
        "fraction": number != number.floor(),
        "large": number >= 10_000,
        "leading_zero": cell.str.contains("^0[0-9]+$"),
        "point": has_point & ~could_be_thousands,
        "point_or_thousands": has_point & could_be_thousands,
    }


def _other_tests() -> dict[str, pl.Expr]:
    cell = pl.col("cell").str.normalize("NFKC")
    is_gap = cell.str.to_lowercase().is_in(MISSING_NUMBERS)
    is_infinite = cell.str.contains(r"(?i)^[+-]?(?:inf|infinity|∞|[0-9.]+e\+?[0-9]{3,})$")
    with_point, with_comma = (cell.str.contains(numbers.SPELLINGS[mark]) for mark in (".", ","))
    is_number = (with_point | with_comma) & ~is_infinite
    is_date = cell.str.contains(dates.SPELLING)
    return {
        "gap": is_gap,
        "number": is_number,
        "respelled": is_number,
        "infinite": is_infinite,
        "point": with_point & ~with_comma,
        "comma": with_comma & ~with_point,
        "point_or_thousands": with_point & with_comma & cell.str.contains(".", literal=True),
        "comma_or_thousands": with_point & with_comma & cell.str.contains(",", literal=True),
        "with_unit": cell.str.contains(r"^-?[0-9][0-9.,]* ?[^\s0-9.,]{1,8}$") & ~is_number,
        "date": is_date,
        "year_last": is_date & cell.str.contains(dates.YEAR_LAST),
        "day_first": is_date & cell.str.contains(dates.DAY_FIRST),
        "month_first": is_date & cell.str.contains(dates.MONTH_FIRST),
        "not_number": ~(is_gap | is_number | is_infinite),
    }


def add_batch(surveys: list[Survey], batch: pl.DataFrame) -> None:
    """Each distinct cell is tested once, and all columns in one query, however many they are."""
    surveys += [Survey() for _ in range(batch.width - len(surveys))]
    tallies = batch.select(pl.all().drop_nulls().value_counts(name="rows").implode())
    distinct = []
    for position, (survey, cells, tally) in enumerate(zip(surveys, batch, tallies, strict=True)):
        found = tally.item().struct.rename_fields(["cell", "rows"]).struct.unnest()
        _measure(survey, cells, found["cell"])
        distinct.append(found.lazy().with_columns(column=position))

    short = pl.concat(distinct).filter(pl.col("cell").str.len_bytes() <= LONGEST_VALUE)
    read = short.with_columns(number=pl.col("cell").cast(pl.Float64, strict=False)).collect()
    is_plain = pl.col("number").is_finite().fill_null(False)
    for part, tests in ((is_plain, _plain_tests()), (~is_plain, _other_tests())):
        if (selected := read.filter(part)).height:
            _count(surveys, selected, tests)


def _count(surveys: list[Survey], distinct: pl.DataFrame, tests: dict[str, pl.Expr]) -> None:
    passed = distinct.lazy().select("column", "cell", "rows", **tests).collect()
    totals = passed.group_by("column").agg((pl.col(*tests) * pl.col("rows")).sum())
    for row in totals.iter_rows(named=True):
        surveys[row.pop("column")].counts.update(row)
    for test in tests.keys() - {"number", "fraction", "large", "gap", "respelled"}:
        examples = passed.filter(test).group_by("column").agg(pl.col("cell").min())
        for position, cell in examples.iter_rows():
            surveys[position].examples.setdefault(test, cell)


def _measure(survey: Survey, cells: pl.Series, distinct: pl.Series) -> None:
    filled = len(cells) - cells.null_count()
    if filled and not survey.counts["filled"]:
        sample = cells.drop_nulls().gather_every(filled // MEASURED_VALUES + 1).str.head(300)
        # In scripts without spaces, two characters make about a word.
        words = sample.str.count_matches(r"\S+") + sample.str.count_matches(_UNSPACED) // 2
        survey.words = int(words.sum()) / len(sample)
        if len(distinct) == len(cells):
            steps = cells.cast(pl.Float64, strict=False).diff().slice(1)
            survey.counts_up = steps.eq_missing(1).all()
    survey.counts["filled"] += filled
    survey.distinct += len(distinct)
    if survey.levels is not None:
        is_few = len(distinct) <= KEPT_LEVELS
        survey.levels.update(distinct.str.head(200) if is_few else ())
        if not is_few or len(survey.levels) > KEPT_LEVELS:
            survey.levels = None
