"""The learning methods, by the names that jobs ask for."""

from typing import Any

from models.classifiers.base import Learner
from models.classifiers.boosting import Boosting
from models.classifiers.forest import Forest
from models.classifiers.logistic.learner import Logistic
from models.classifiers.naive_bayes import NaiveBayes
from models.classifiers.tree import Tree

CATALOG: dict[str, type[Learner[Any]]] = {
    "naive_bayes": NaiveBayes,
    "tree": Tree,
    "forest": Forest,
    "logistic": Logistic,
    "boosting": Boosting,
}
