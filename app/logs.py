"""Logs, as one JSON object a line, or as short text on a terminal."""

import json
import logging
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class Formatter(logging.Formatter):
    def __init__(self, *, as_text: bool, quote_errors: bool) -> None:
        self.as_text = as_text
        self.quote_errors = quote_errors

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC)
        level, message = record.levelname.lower(), record.getMessage().strip()
        fields: dict[str, Any] = {"request_id": request_id.get()}
        fields |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        fields = {name: value for name, value in fields.items() if value is not None}
        trace = self._trace(record.exc_info[1]) if record.exc_info else ""
        if self.as_text:
            pairs = " ".join(f"{name}={json.dumps(value)}" for name, value in fields.items())
            return f"{moment.astimezone():%H:%M:%S} {level:7} {message} {pairs}\n{trace}".strip()
        head = {"time": moment.isoformat(timespec="milliseconds"), "level": level}
        head |= {"message": message, "pid": str(record.process)}
        return json.dumps(head | fields | ({"traceback": trace} if trace else {}), default=str)

    def _trace(self, error: BaseException | None) -> str:
        if error is None:
            return ""
        if self.quote_errors:
            return "".join(traceback.format_exception(error))
        # An exception's message can quote a user's document; its type and place cannot.
        frames = "".join(traceback.format_tb(error.__traceback__))
        return f"{self._trace(error.__cause__)}{frames}{type(error).__name__}\n"


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_text=sys.stderr.isatty(), quote_errors=level == "debug"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("app").setLevel(level.upper())
    logging.captureWarnings(True)
