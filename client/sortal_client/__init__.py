"""The Python client of Sortal."""

from sortal_client.clients import AsyncClient, Client
from sortal_client.errors import (
    APIError,
    InvalidArgument,
    JobFailed,
    NotFound,
    SortalError,
    StillRunning,
    Unreachable,
)

__all__ = [
    "APIError",
    "AsyncClient",
    "Client",
    "InvalidArgument",
    "JobFailed",
    "NotFound",
    "SortalError",
    "StillRunning",
    "Unreachable",
]
