"""A process that serves HTTP."""

import socket
from collections.abc import Callable

import uvicorn

from app import logs
from app.main import create_app
from app.runtime.coalescing import Protocol
from app.settings import Settings

GRACE_SECONDS = 25
# Longer than the usual load balancer's, which must be the one to close an idle connection.
KEEP_ALIVE_SECONDS = 75


class Server(uvicorn.Server):
    def __init__(self, settings: Settings, on_stopping: Callable[[], None]) -> None:
        self._gate = create_app(settings)
        self._on_stopping = on_stopping
        config = uvicorn.Config(
            self._gate,
            loop="uvloop",
            http=Protocol,
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stopping()
        self._gate.app.state.waiters.release()  # or each `?wait` would hold the shutdown up
        await super().shutdown(sockets)


def main(listener: int) -> None:
    settings = Settings()
    logs.configure(settings.log_level)
    Server(settings, lambda: None).run([socket.socket(fileno=listener)])
