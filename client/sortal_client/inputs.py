"""Lists, arrays and data frames as JSON values, without importing the libraries that make them."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from sortal_client.errors import InvalidArgument

LARGEST_EXACT_INTEGER = 2**53


class Frame(Protocol):
    """A data frame of pandas or Polars, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Inputs = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] | Frame


def listed(inputs: Any) -> list[Any]:
    """One value or row for each input. A lone string or mapping is one input."""
    if isinstance(inputs, str | Mapping):
        inputs = [inputs]
    elif hasattr(inputs, "iloc"):
        return _from_pandas(inputs)
    elif hasattr(inputs, "to_dicts"):
        inputs = inputs.to_dicts()
    elif hasattr(inputs, "to_pylist"):
        inputs = inputs.to_pylist()
    elif not isinstance(inputs, Iterable):
        raise InvalidArgument(
            f"Give a list of strings or of mappings, or a data frame, not {type(inputs).__name__}."
        )
    return [plain(item) for item in inputs]


def plain(value: Any) -> Any:
    """NaN and its kin, which stand for a gap in Python, become null."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return None if value != value else value
    if isinstance(value, Mapping):
        return {str(name): plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(each) for each in value]
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if type(value).__name__ == "datetime64":  # tolist() would give a count of nanoseconds
        value = value.astype("datetime64[us]")
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _from_pandas(data: Any) -> list[Any]:
    if hasattr(data, "columns"):
        rows = map(plain, data.to_dict("records"))
        return [{name: _restored(value) for name, value in row.items()} for row in rows]
    return [_restored(plain(value)) for value in data]


def _restored(value: Any) -> Any:
    """pandas holds integers as floats if one is missing, but `1.0` is not the class `1`."""
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and abs(value) < LARGEST_EXACT_INTEGER else value
