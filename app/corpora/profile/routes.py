from typing import Annotated

from fastapi import APIRouter, Query

from app.corpora.profile.schemas import Profile, Scatter
from app.corpora.schemas import CorpusName, VersionQuery
from app.dependencies import AppDatabase

router = APIRouter(prefix="/{corpus}/profile")


@router.get("")
def read_profile(
    corpus: CorpusName, database: AppDatabase, version: VersionQuery = None
) -> Profile:
    """Class shares, each column by class, top words, duplicates, likely ids and giveaways."""
    from app.corpora.profile import service

    return service.build(database, name=corpus, version=version)


@router.get("/scatter")
def read_scatter(
    corpus: CorpusName,
    x: str,
    y: str,
    database: AppDatabase,
    version: VersionQuery = None,
    size: Annotated[int, Query(ge=1, le=10_000)] = 1_000,
) -> Scatter:
    """A sample of rows, to plot two columns by class."""
    from app.corpora.profile import service

    return service.scatter(database, name=corpus, version=version, x=x, y=y, size=size)
