"""What a request means when it names an alias, or leaves a corpus unnamed."""

from sqlalchemy.orm import Session

from app.errors import Invalid
from app.registry.service import aliases_of, find_version, no_alias, no_version
from app.registry.tables import Version


def resolve(session: Session, *, model: str, reference: str, with_metrics: bool = False) -> Version:
    """A version by its alias, or by its number in digits."""
    if reference.isdecimal():
        number: int | None = int(reference)
    else:
        number = aliases_of(session, model=model).get(reference)
    if number is None:
        raise no_alias(model, reference)
    if number >= 2**31:
        raise no_version(model, number)
    return find_version(session, model=model, number=number, with_metrics=with_metrics)


def corpus_for(version: Version, named: str | None) -> str:
    corpus = named or version.corpus
    if corpus is None:
        raise Invalid(
            "corpus_required",
            f"Version {version.number} of {version.model!r} was imported, so it has no corpus on "
            "this server. Name one with the field corpus.",
        )
    return corpus
