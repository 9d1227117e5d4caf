"""What any exception means to a caller, whether it ended a request or a job."""

import errno
import logging
import sqlite3

from sqlalchemy import exc

from app.errors import Invalid, NoSpace, SortalError, Unavailable, database_away
from models.errors import LearningError

POSTGRES_DISK_FULL = "53100"
DATABASE_ERRORS = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, sqlite3.Error)

log = logging.getLogger(__name__)


def diagnose(error: BaseException) -> SortalError:
    """Faults that nobody foresaw are logged here, and never quoted to the caller."""
    match error:
        case SortalError():
            return error
        case LearningError():
            return Invalid(error.code, error.detail)
        case MemoryError():
            return Unavailable("out_of_memory", "The server ran out of memory. Ask for less.")
    if _is_disk_full(getattr(error, "orig", error)):
        return NoSpace(
            "disk_full",
            "The disk is full, so nothing was stored. Free some space, or delete corpora, "
            "versions or jobs.",
        )
    if isinstance(error, DATABASE_ERRORS):
        log.warning("The database failed", extra={"cause": database_cause(error)})
        return database_away()
    log.error("Unexpected error", exc_info=error)
    return SortalError("internal_error", "The server failed; its log has the cause.")


def database_cause(error: BaseException) -> str:
    """The driver's first line. Later ones may quote a statement's values."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _is_disk_full(error: object) -> bool:
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(error, "sqlstate", None) == POSTGRES_DISK_FULL
    )
