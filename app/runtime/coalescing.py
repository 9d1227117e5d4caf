"""uvicorn's HTTP/1.1, with each small reply sent in one system call.

uvicorn writes a reply's head and its body apart. The second packet, and waking the caller twice,
cost about as much as scoring a document does.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HELD_BYTES = 1 << 14

_holding: list["Coalescing"] = []


class Coalescing:
    """A transport that holds small writes until the event loop's next turn."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._held = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if len(self._held) + len(data) > HELD_BYTES:
            self.flush()
            self._transport.write(data)
            return
        if not self._held:
            if not _holding:
                asyncio.get_running_loop().call_soon(_flush_all)
            _holding.append(self)
        self._held += data

    def flush(self) -> None:
        held, self._held = self._held, b""
        if held and not self.is_closing():
            self._transport.write(held)

    def close(self) -> None:
        self.flush()
        self._transport.close()


class Protocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, Coalescing(transport)))


def _flush_all() -> None:
    while _holding:
        _holding.pop().flush()
