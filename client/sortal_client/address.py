"""Where the server is."""

import ipaddress
import os

import httpx

from sortal_client.errors import InvalidArgument

DEFAULT_URL = "http://127.0.0.1:8000"


def find_url(url: str | None = None) -> httpx.URL:
    text = url or os.environ.get("SORTAL_URL") or DEFAULT_URL
    try:
        found = httpx.URL(text.strip())
    except httpx.InvalidURL:
        found = httpx.URL()
    if found.scheme not in ("http", "https") or not found.host or (found.port or 0) >= 1 << 16:
        raise InvalidArgument(
            f"{text!r} is not a server's address. Set SORTAL_URL to one like {DEFAULT_URL}."
        )
    return found


def is_this_machine(url: httpx.URL) -> bool:
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return url.host == "localhost"
    return address.is_loopback or address.is_unspecified
