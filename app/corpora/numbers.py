"""Numbers as people write them. The patterns are for NFKC text, in Python or Polars."""

import re
import unicodedata
from typing import Literal

Decimal = Literal[".", ","]

PLAIN = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"
_CURRENCY = "(?:(?:US|R|A|C)?[$€£¥₹₩₽]|USD|EUR|GBP|CHF)"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{thousands}'’ ][0-9]{{3}})+"
    lakhs = f"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    digits = f"(?:(?:{grouped}|{lakhs}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    amount = f"(?:{_CURRENCY} ?)?[-−]?{digits}(?:[eE][+-]?[0-9]+)?"
    unit = f"(?: ?(?:%|{_CURRENCY}))?"
    return rf"^(?:[+−-]?{amount}{unit}|{amount}-|{_CURRENCY}?\({amount}{unit}\))$"


SPELLINGS: dict[Decimal, str] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_COMPILED = {decimal: re.compile(pattern) for decimal, pattern in SPELLINGS.items()}
is_plain = re.compile(PLAIN).match


def respell(cell: str, decimal: Decimal) -> str | None:
    """`1.234,5 €` as `1234.5`, or None if it is no number with this decimal mark."""
    cell = unicodedata.normalize("NFKC", cell)
    if not _COMPILED[decimal].match(cell):
        return None
    mantissa, _, exponent = re.sub(_CURRENCY, "", cell).lower().partition("e")
    is_negative = cell.endswith("-") or any(sign in mantissa for sign in "-−(")
    digits = re.sub(f"[^0-9{decimal}]", "", mantissa).replace(",", ".")
    power = int(re.sub("[^0-9-]", "", exponent).rstrip("-")[:6] or 0) - 2 * ("%" in cell)
    return "-" * is_negative + digits + (f"e{power}" if power else "")


def parse(cell: str) -> float:
    """A number on its own, with no column around it to show which mark is the decimal one."""
    if is_plain(cell):
        return float(cell)
    readings = {float(plain) for decimal in SPELLINGS if (plain := respell(cell, decimal))}
    if not readings:
        raise ValueError("is not a number")
    if len(readings) > 1:
        raise ValueError("may have a decimal comma or a thousands separator; write it plainly")
    return readings.pop()
