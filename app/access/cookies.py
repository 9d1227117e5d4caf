"""The session's cookie, and the check that keeps other sites from using it."""

from collections.abc import Mapping
from typing import Any

from starlette.requests import cookie_parser

from app.access.service import digest
from app.errors import Forbidden

Headers = Mapping[bytes, bytes]


def token_in(headers: Headers) -> bytes | None:
    found = cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(_name(headers))
    return found.encode() if found else None


def attributes(headers: Headers, root_path: str) -> dict[str, Any]:
    return {
        "key": _name(headers),
        "path": root_path or "/",
        "httponly": True,
        "samesite": "strict",
        # The browser knows that a proxy speaks HTTPS to it, even if this server does not.
        "secure": headers.get(b"origin", b"").startswith(b"https:"),
    }


def refuse_other_sites(method: str, headers: Headers) -> None:
    """SameSite lets in other ports and sibling domains, so the cookie alone is not enough.

    A page elsewhere cannot add a header without a CORS preflight, which is never granted.
    """
    is_own = headers.get(b"sec-fetch-site", b"none") in (b"same-origin", b"none")
    if not is_own or (method not in ("GET", "HEAD") and b"x-sortal-console" not in headers):
        raise Forbidden(
            "cross_site_request",
            "A session works only from the console's own pages. "
            "From anywhere else, send a key, as 'Authorization: Bearer KEY'.",
        )


def _name(headers: Headers) -> str:
    """Browsers share cookies between ports, and two servers must not sign each other out."""
    return f"sortal_{digest(headers.get(b'host', b''))[:8]}"
