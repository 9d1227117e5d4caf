"""Operations on API keys. They need the scope admin."""

from collections.abc import Sequence

from sortal_client.replies import Key, NewKey, Page
from sortal_client.steps import Steps, delete, pages, path, send


def create_key(name: str, scopes: Sequence[str]) -> Steps[NewKey]:
    """Make a key with any of the scopes predict, read, write and admin. It is shown only now."""
    body = {"name": name, "scopes": [scopes] if isinstance(scopes, str) else scopes}
    # The server keeps no secret, so it cannot replay this reply.
    return send("POST", path("keys"), json=body, repeatable=False)


def keys(*, limit: int | None = None) -> Steps[Page[Key]]:
    """Every key, revoked ones too, without its secret."""
    return pages("keys", limit=limit)


def revoke_key(key_id: str) -> Steps[None]:
    """Stop a key from working."""
    return delete("keys", key_id)
