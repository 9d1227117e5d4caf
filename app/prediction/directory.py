"""A worker's copy of which versions exist and where the aliases point."""

from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import NotFound
from app.registry.service import PRODUCTION, no_alias, no_model, no_version
from app.registry.tables import Alias, Version


class Entry(NamedTuple):
    model: str
    number: int
    file_id: str
    memory_bytes: int


class Directory:
    def __init__(self) -> None:
        # By model, and by number or alias. Replaced whole, since another thread reads it.
        self.entries: dict[tuple[str, int | str], Entry] = {}

    def read(self, session: Session) -> None:
        columns = (Version.model, Version.number, Version.file_id, Version.memory_bytes)
        query = select(Alias.name, *columns).outerjoin_from(Version, Alias)
        entries: dict[tuple[str, int | str], Entry] = {}
        for alias, *facts in session.execute(query.order_by(Version.created_at.desc())):
            entry = Entry._make(facts)
            entries[entry.model, entry.number] = entry
            if alias:
                entries[entry.model, alias] = entry
        self.entries = entries

    def aliased(self) -> list[Entry]:
        """Newest first."""
        return [entry for (_, name), entry in self.entries.items() if isinstance(name, str)]

    def missing(self, model: str, reference: int | str) -> NotFound:
        if (model, PRODUCTION) not in self.entries:
            return no_model(model)
        if isinstance(reference, int):
            return no_version(model, reference)
        return no_alias(model, reference)
