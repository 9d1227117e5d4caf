"""The first process: it prepares the database, then keeps the workers and the runner alive."""

import logging
import os
import resource
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from app import logs, migrate
from app.access.first_key import ensure_admin_key, sign_in_link
from app.db import Database
from app.errors import SortalError
from app.failures import database_cause
from app.monitoring import tallies
from app.monitoring.metrics import RESTARTS
from app.runtime import scratch
from app.runtime.processes import Supervised
from app.runtime.resources import WORKERS_VARIABLE
from app.settings import Settings

log = logging.getLogger(__name__)


def serve(
    settings: Settings, *, host: str, port: int, workers: int, runner: bool, example: bool
) -> None:
    with _listen(host, port) as listener, _prepared(settings) as database, ExitStack() as stack:
        os.environ[WORKERS_VARIABLE] = str(workers)
        url = _url(listener)
        notice = ensure_admin_key(database, settings)
        # Anything but a terminal may be a log.
        if sys.stdout.isatty() and (link := sign_in_link(database, settings, url)):
            notice += f"\nOpen the console with this link, which signs you in once:\n\n  {link}\n"
        children = [_supervise(stack, "runner", "app.jobs.runner")] if runner else []
        print(f"Sortal is starting at {url}; its API is described at {url}/docs\n{notice}")
        sys.stdout.flush()
        if example:
            from app.runtime.example import show_example

            threading.Thread(target=show_example, args=(settings, url), daemon=True).start()

        def stop_children() -> None:
            for child in children:
                child.ask_to_stop()

        if workers == 1:
            from app.runtime.worker import Server

            Server(settings, stop_children).run([listener])
        else:
            for _ in range(workers):
                children.append(
                    _supervise(stack, "worker", "app.runtime.worker", listener.fileno())
                )
            stack.callback(stop_children)  # all at once, before each is waited for
            stack.callback(listener.close)
            threading.Event().wait()


def run_jobs(settings: Settings) -> None:
    with _prepared(settings), ExitStack() as stack:
        _supervise(stack, "runner", "app.jobs.runner")
        threading.Event().wait()


@contextmanager
def _prepared(settings: Settings) -> Iterator[Database]:
    logs.configure(settings.log_level)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    # Work is spread by task. Threads within BLAS would oversubscribe, and reorder its sums.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)  # each connection is an open file
    with suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (max(allowed, 2 * settings.max_open_requests), most)
        )
    with scratch.created():
        try:
            database = Database(settings)
            migrate.upgrade(database)
        except (SQLAlchemyError, OSError) as error:
            raise SortalError(
                "database_unavailable",
                f"The database cannot be opened: {database_cause(error)}. "
                "Check SORTAL_DATABASE_URL, or SORTAL_DATA_DIR for SQLite.",
            ) from error
        database.engine.dispose()
        yield database


def _supervise(stack: ExitStack, role: str, module: str, *descriptors: int) -> Supervised:
    def report(status: int) -> None:
        log.error("A process died and was restarted", extra={"role": role, "status": status})
        RESTARTS.values[role,] += 1
        tallies.save()

    RESTARTS.values[role,] += 0  # a series that begins at 1 shows no increase
    tallies.save()
    child = Supervised(module, descriptors, report)
    stack.callback(child.stop)
    return child


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SortalError(
            "cannot_listen", f"{error.strerror}. Choose another --port or --host."
        ) from error


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
