"""Dates in their usual spellings."""

import re
from datetime import UTC, datetime

SECONDS_A_DAY = 86_400
# Two-digit years from this one up are in the 1900s, as in POSIX.
CENTURY_PIVOT = 69

_MONTH_NAMES = (
    "january januar janvier enero",
    "february februar février févr febrero",
    "march märz mär mrz mars marzo",
    "april avril avr abril abr",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet juil julio",
    "august août agosto ago",
    "september sept septembre septiembre",
    "october oktober okt octobre octubre",
    "november novembre noviembre",
    "december dezember dez décembre déc diciembre dic",
)
_MONTHS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in (names[:3], *names.split())
}
_MONTH = f"(?:{'|'.join(sorted(_MONTHS, key=len, reverse=True))})"
_DAY = "(?:0?[1-9]|[12][0-9]|3[01])"
_YEAR = "[12][0-9]{3}"
_ANY_YEAR = f"(?:{_YEAR}|[0-9]{{2}})"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DATE = "|".join(
    (
        f"{_YEAR}[-/.年] ?{_DAY}[-/.月] ?{_DAY}日?",
        f"{_DAY}[-/.] ?{_DAY}[-/.] ?{_ANY_YEAR}",
        rf"{_DAY}(?:st|nd|rd|th|\.)?[-/ ]?(?:of |de )?{_MONTH}\.?,?[-/ ]?(?:de )?{_ANY_YEAR}",
        rf"{_MONTH}\.?[- ]{_DAY}(?:st|nd|rd|th)?,?[- ]{_ANY_YEAR}",
        rf"{_MONTH}\.?[- ]{_YEAR}",
        f"{_YEAR}-(?:0[1-9]|1[0-2])",
    )
)
_TIME = r"([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:[.,][0-9]+)?)? ?([ap]m)?"
_ZONE = "(z|utc|[a-z]{1,3}t)?([+-][0-9]{2}(?::?[0-9]{2})?)?"
# Hours east of UTC: the zones of e-mail (RFC 5322), and others as they are usually meant.
_ZONE_NAMES = {
    -10: "hst", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "cst mdt", -5: "est cdt", -4: "edt",
    0: "z ut utc gmt wet", 1: "cet bst west", 2: "cest eet sast", 3: "eest", 8: "hkt sgt awst",
    9: "jst kst", 10: "aest", 11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip
_OFFSETS = {name: f"{h:+03}:00" for h, names in _ZONE_NAMES.items() for name in names.split()}

# These suit both Python and Polars.
SPELLING = f"(?i)^{_WEEKDAY}({_DATE})(?:(?:t|,? +|,? at ){_TIME} ?{_ZONE})?$"
# As C's ctime and Twitter write it: Mon Apr 06 22:19:45 +0000 2009.
TIME_BEFORE_YEAR = f"^([A-Za-z]{{3}} [A-Za-z]{{3}}) +([0-9]+) ([0-9:]{{8}}(?: [^ ]+)?) ({_YEAR})$"
ISO = f"^{_YEAR}-[0-9]{{2}}-[0-9]{{2}}(?:[T ][0-9:.]{{8,}}(?:Z|[+-][0-9:]+)?)?$"
YEAR_LAST = "^[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.]"
DAY_FIRST = "^(?:1[3-9]|[23][0-9])[-/.] ?[0-9]{1,2}[-/.]|^[0-9]{1,2}[.] ?(?:0?[1-9]|1[0-2])[.]"
MONTH_FIRST = "^[0-9]{1,2}[-/.] ?(?:1[3-9]|[23][0-9])[-/.]"

_spelling = re.compile(SPELLING).match


def respell(cell: str, day_first: bool | None = None) -> str:
    """The date in ISO 8601. Raises ValueError with the rest of a sentence about the cell."""
    found = _spelling(cell) or _spelling(re.sub(TIME_BEFORE_YEAR, r"\1 \2 \4 \3", cell))
    if found is None:
        raise ValueError("is not a date")
    date, hour, minute, second, half, zone, offset = found.groups()
    if zone and not offset and not (offset := _OFFSETS.get(zone.lower())):
        raise ValueError("has a time zone whose name is in doubt; write it as an offset, +05:30")
    if day_first is None and re.match(DAY_FIRST, cell):
        day_first = True
    year, month, day = _year_month_day(date.lower(), day_first)
    if year < 100:
        year += 1900 if year >= CENTURY_PIVOT else 2000
    iso = f"{year:04}-{month:02}-{day:02}"
    if hour:
        hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
        iso += f"T{hours:02}:{minute}{second or ':00'}{offset or ''}"
    try:
        datetime.fromisoformat(iso)
    except ValueError:
        raise ValueError("is not a date of the calendar") from None
    return iso


def _year_month_day(date: str, day_first: bool | None) -> tuple[int, int, int]:
    numbers = [int(digits) for digits in re.findall("[0-9]+", date)]
    if named := re.search(_MONTH, date):
        return numbers[-1], _MONTHS[named[0]], numbers[0] if len(numbers) > 1 else 1
    first, second, third = (*numbers, 1)[:3]
    if first > 31:
        return first, second, third
    if day_first is None and first != second and max(first, second) <= 12:
        raise ValueError(
            "may have the day or the month first; write it as 2024-12-31, or upload with day_first"
        )
    return (third, second, first) if day_first else (third, first, second)


def days(cell: str) -> float:
    """Days since 1970. A time with no zone is in UTC."""
    moment = datetime.fromisoformat(respell(cell))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / SECONDS_A_DAY
