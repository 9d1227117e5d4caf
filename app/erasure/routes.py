from fastapi import APIRouter

from app.corpora.schemas import CorpusName
from app.dependencies import AppDatabase
from app.erasure.schemas import Erasure, ErasureReply, TrainedVersion
from app.registry import service as registry

router = APIRouter(prefix="/v1/corpora", tags=["corpora"])


@router.post("/{corpus}/erase")
def erase_rows(corpus: CorpusName, body: Erasure, database: AppDatabase) -> ErasureReply:
    """Erase rows from every version, for good, and name the models that learned from them."""
    from app.erasure import service  # brings in Polars

    erased = service.erase(database, name=corpus, which=body)
    database.return_space()
    with database.read() as session:
        trained = registry.versions_trained_on(session, erased.trained_from)
    models = [TrainedVersion(model=model, version=version) for model, version in trained]
    return ErasureReply(erased_rows=erased.rows, versions=erased.versions, models=models)
