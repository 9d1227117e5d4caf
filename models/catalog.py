"""The learning methods, by the names that jobs ask for.

Each is imported only when it is wanted, so that the command line and the API can list them cheaply.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from models.classifiers.base import Learner

CATALOG = {
    "naive_bayes": "naive_bayes:NaiveBayes",
    "tree": "tree:Tree",
    "forest": "forest:Forest",
    "logistic": "logistic.learner:Logistic",
    "boosting": "boosting:Boosting",
}

if TYPE_CHECKING:
    Algorithm = str
else:
    Algorithm = Literal["auto", *CATALOG]


def learner_of(algorithm: str) -> type["Learner[Any]"]:
    learner: type[Learner[Any]] = resolve_name(f"models.classifiers.{CATALOG[algorithm]}")
    return learner
