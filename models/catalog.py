"""The learning methods, by the names that jobs ask for, with their classes in `classifiers`.

None is imported here, so that the command line and the API can list them cheaply.
"""

from typing import TYPE_CHECKING, Literal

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
