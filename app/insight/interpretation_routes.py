from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Query

from app.access.keyring import Actor
from app.errors import Invalid
from app.insight import importance
from app.insight.schemas import (
    Coefficients,
    Dependence,
    ImportanceRequest,
    Influences,
    Likelihoods,
)
from app.insight.subject import PathSubject, Subject
from app.jobs.schemas import JobReply
from app.jobs.submission import Submit
from app.schemas import Name, Paging, PagingQuery
from models.explain import dependence, influence, parameters, trees
from models.members.linear import Linear
from models.members.trees import Trees

Family = TypeVar("Family")

router = APIRouter(prefix="/versions/{version}", tags=["interpretation"])


@router.get("/influence", response_model=Influences)
def read_influence(subject: PathSubject, limit: Annotated[int, Query(ge=1, le=1000)] = 20) -> Any:
    """The most influential words and columns for each class, with their direction."""
    return {"classes": influence.influence(subject.model, limit)}


@router.post("/importance", status_code=202, response_model=JobReply)
def measure_importance(
    subject: PathSubject,
    submit: Submit,
    actor: Actor,
    body: ImportanceRequest | None = None,
) -> Any:
    """Start a job whose result is the permutation importance of each column and the main words.

    It uses the corpus's rows that the version was not trained on. With no corpus, it trains the
    same way on three quarters of the training rows and uses the rest.
    """
    job = importance.plan(subject, body or ImportanceRequest(), actor=actor)
    return submit(job)


@router.get("/partial-dependence", response_model=Dependence)
def read_partial_dependence(
    subject: PathSubject,
    column: str,
    points: Annotated[int, Query(ge=2, le=100, description="Grid points for a number.")] = 20,
    ice: Annotated[int, Query(ge=0, le=100, description="How many single rows' curves.")] = 20,
    corpus: Annotated[Name | None, Query(description="By default, the training corpus.")] = None,
) -> Any:
    """Each class's posterior as one table column moves: the average, and single rows' curves."""
    rows = subject.rows(subject.corpus(corpus))
    return dependence.partial_dependence(subject.model, rows, column, points=points, curves=ice)


@router.get("/coefficients", response_model=Coefficients)
def list_coefficients(subject: PathSubject, paging: PagingQuery) -> Any:
    """A logistic model's coefficients, before calibration: columns, then terms by size."""
    member, model = _only_member(subject, "logistic", "coefficients", Linear), subject.model
    intercept, listing = parameters.coefficients(member, model.featuriser, model.classes)
    return _page(listing, paging) | {"intercept": intercept}


@router.get("/likelihoods", response_model=Likelihoods)
def list_likelihoods(subject: PathSubject, paging: PagingQuery) -> Any:
    """A naive Bayes model's priors and likelihoods: columns, then terms, the commonest first."""
    member, model = _only_member(subject, "naive_bayes", "likelihoods", Linear), subject.model
    distribution = subject.version.settings["params"]["distribution"]
    listing = parameters.likelihoods(member, model.featuriser, model.classes, distribution)
    priors = dict(zip(model.classes, model.blend.priors.tolist(), strict=True))
    return _page(listing, paging) | {"priors": priors}


@router.get("/tree")
def read_tree(subject: PathSubject) -> dict[str, Any]:
    """A tree's nodes, and a rule for each leaf."""
    member, model = _only_member(subject, "tree", "rules", Trees), subject.model
    return trees.describe(member, model.classes, model.featuriser.name)


def _only_member(subject: Subject, algorithm: str, what: str, family: type[Family]) -> Family:
    member = subject.model.blend.members[0]
    if subject.model.algorithm != algorithm or not isinstance(member, family):
        raise Invalid(
            "wrong_algorithm",
            f"Only a {algorithm} version has {what}, and this one is {subject.model.algorithm}. "
            "Its /influence shows what it has learned.",
        )
    return member


def _page(listing: parameters.Listing, paging: Paging) -> dict[str, Any]:
    return paging.wrap(listing.page(paging.offset, paging.limit), listing.size)
