"""JSON a value at a time, so that an array of any length is read in little memory."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from app.corpora.reading.source import Source
from app.errors import Invalid
from app.limits import too_long

MOST_BROKEN_LINES = 1000  # past this, it is the file that is broken
READ_CHARACTERS = 1 << 17  # decoding holds the GIL, so a run of rows is kept to a millisecond
# Exports put comments between rows, and chats put code fences around them.
BETWEEN_VALUES = r"(?:[\s\ufeff]+|(?://|#|```)[^\n]*\n)*+"
_skip = re.compile(BETWEEN_VALUES).match


class JsonStream:
    """Numbers come back as the strings they were typed as, so `1.0` and `1` stay apart."""

    def __init__(self, text: TextIO, source: Source, constant: Callable[[str], Any]) -> None:
        self.text, self.source = text, source
        self.buffer, self.at, self.lines_before = "", 0, 0
        self.characters_read = self.tried_until = self.broken_lines = 0
        self.decode = json.JSONDecoder(
            parse_float=str, parse_int=str, parse_constant=constant
        ).raw_decode

    def peek(self) -> str:
        """The next character that means something, or "" at the end."""
        while True:
            self.at = _skip(self.buffer, self.at).end()  # type: ignore[union-attr]
            character = self.buffer[self.at : self.at + 1]
            if character not in "/#`":
                return character
            if not self._read_more():
                return "" if self.buffer[self.at :] == "```" else character

    def accept(self, character: str) -> bool:
        is_next = self.peek() == character
        self.at += is_next
        return is_next

    def holds_records(self) -> bool:
        """Whether the next value is an array of objects or of arrays."""
        if self.peek() != "[":
            return False
        if len(self.buffer) - self.at < 1000:
            self._read_more()
        return self.buffer[self.at + 1 : self.at + 1000].lstrip().startswith(("{", "["))

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self.decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self.buffer) - 20 or error.msg.startswith("Unterminated")
                offset = error.pos - self.at
                if not (is_cut and self._read_more()):
                    raise self.error(error.msg.removesuffix(" at"), offset) from None
            except RecursionError:
                raise self.too_deep() from None
            else:
                # A number at the very end may go on.
                if end < len(self.buffer) - 2 or not self._read_more():
                    self.at = end
                    return value

    def items(self) -> Iterator[Any]:
        for _ in self._entries("[", "]"):
            yield from self._run("},") or [self.value()]

    def lines(self) -> Iterator[Any]:
        """Values one after another, to the end."""
        boundary = "}\r\n" if self.peek() and "\r" in self.buffer else "}\n"
        while self.peek():
            yield from self._run(boundary) or [self._line()]
            self.accept(",")

    def _line(self) -> Any:
        try:
            return self.value()
        except Invalid as error:
            mark = self.source.fault_mark
            self.broken_lines += 1
            is_lines = self.source.reading.format == "json_lines"
            if not mark or not is_lines or self.broken_lines > MOST_BROKEN_LINES:
                raise
            while self.buffer.find("\n", self.at) < 0 and self._read_more():
                pass
            self.at = self.buffer.find("\n", self.at) + 1 or len(self.buffer)
            return {mark: mark + error.detail}

    def _run(self, boundary: str) -> list[Any] | None:
        """All the objects in the buffer in one call, if its last boundary truly ends one."""
        if self.tried_until == self.characters_read:
            return None
        self.tried_until = self.characters_read
        end = self.buffer.rfind(boundary, self.at) + 1
        run = f"[{self.buffer[self.at : end]}]"
        if "," not in boundary:
            run = run.replace(boundary, "},\n")
        try:
            values, length = self.decode(run)
        except (ValueError, RecursionError):
            return None
        if not values or length < len(run):
            return None
        self.at = end
        return list(values)

    def members(self) -> Iterator[str]:
        """An object's keys. The caller reads each value before asking for the next key."""
        for _ in self._entries("{", "}"):
            name = self.value() if self.peek() == '"' else None
            if name is None or not self.accept(":"):
                raise self.error("Expecting a name in double quotes, and a colon")
            yield name

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        if not self.accept(opening):
            raise self.error(f"Expecting {opening!r}")
        while not self.accept(closing):
            yield
            if not self.accept(",") and self.peek() != closing:
                raise self.error(f"Expecting ',' or {closing!r}")

    def _read_more(self) -> bool:
        pending = len(self.buffer) - self.at
        if pending > self.source.longest_record:
            raise too_long(f"Line {self.line}", pending, self.source.limits.max_document_chars)
        more = self.text.read(max(READ_CHARACTERS, pending))
        if more:
            self.characters_read += len(more)
            self.lines_before = self.line - 1
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        return bool(more)

    @property
    def line(self) -> int:
        return self.lines_before + self.buffer.count("\n", 0, self.at) + 1

    def error(self, cause: str, offset: int = 0) -> Invalid:
        line = self.line + self.buffer.count("\n", self.at, self.at + offset)
        return Invalid("invalid_json", f"The JSON is not valid at line {line}: {cause}.")

    def too_deep(self) -> Invalid:
        return Invalid(
            "too_deep",
            f"The JSON at line {self.line} is nested deeper than the limit of "
            f"{self.source.limits.max_json_depth}. Flatten it, or raise SORTAL_MAX_JSON_DEPTH.",
        )
