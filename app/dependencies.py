"""What routes receive from the running application."""

from typing import Annotated, cast

from fastapi import Depends, Request

from app.db import Database
from app.settings import Settings


async def _database(request: Request) -> Database:
    return cast(Database, request.app.state.database)


async def _settings(request: Request) -> Settings:
    return cast(Settings, request.app.state.settings)


AppDatabase = Annotated[Database, Depends(_database)]
AppSettings = Annotated[Settings, Depends(_settings)]
