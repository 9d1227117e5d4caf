from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field

from app.schemas import Name, Reply, RequestBody

Scope = Literal["predict", "read", "write", "admin"]


class KeyRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "help-desk", "scopes": ["predict"]}]}
    )

    name: Name
    scopes: list[Scope] = Field(
        min_length=1, description="write includes read, and admin includes everything."
    )


class Key(Reply):
    id: str
    name: str
    scopes: list[Scope]
    created_at: datetime
    created_by: str
    revoked_at: datetime | None
    revoked_by: str | None


class NewKey(Key):
    key: str = Field(description="Shown only now: the server keeps a hash.")


class Audit(Reply):
    at: datetime
    actor: str = Field(description="The key's name and id.")
    method: str
    path: str
    request_id: str
