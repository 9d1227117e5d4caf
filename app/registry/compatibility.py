"""Whether one version can take another's place without breaking its callers."""

from app.corpora.names import listing, match
from app.registry.tables import Version


def breaking_changes(old: Version, new: Version) -> list[str]:
    """Each as the rest of a sentence about `new`."""
    before = {column["name"]: column for column in old.columns}
    added, narrowed = [], []
    for column in new.columns:
        earlier = before.get(match(column["name"], before) or "")
        if earlier is None:
            added.append(column["name"])
        elif column["kind"] == "number" and (
            earlier["kind"] != "number" or earlier["dated"] > column["dated"]
        ):
            narrowed.append(column["name"])
    dropped = sorted(set(old.classes) - set(new.classes))
    changes = [
        f"{what} {listing(names)}"
        for what, names in (
            ("needs the new inputs", added),
            ("takes only numbers in", narrowed),
            ("drops the classes", dropped),
        )
        if names
    ]
    if _text_columns(old) == 1 and not _text_columns(new) and not added:
        changes.append("no longer takes a bare document")
    return changes


def _text_columns(version: Version) -> int:
    return sum(column["kind"] == "text" for column in version.columns)
