from functools import cache

import pytest

from tests import made_up
from tests.calls import train, upload

CORPORA = {
    "text": made_up.tickets,
    "table": lambda **options: made_up.customers(holes=0.05, **options),
    "mixed": made_up.mixed,
}
QUICK = {"forest": {"params": {"trees": 40}}, "boosting": {"params": {"trees": [10, 40]}}}


@pytest.fixture(scope="session")
def corpus(api):
    return cache(lambda kind: upload(api, CORPORA[kind]()))


@pytest.fixture(scope="session")
def trained(api, corpus):
    """A finished job for a kind of corpus and an algorithm, trained once."""

    @cache
    def job(kind, algorithm):
        folds = {} if algorithm == "forest" else {"validation": {"folds": 3}}
        return train(api, corpus(kind), algorithm=algorithm, **QUICK.get(algorithm, {}), **folds)

    return job


@pytest.fixture(scope="session")
def fresh():
    """Rows like a kind of corpus's, which no model has seen."""
    return lambda kind, rows=90: CORPORA[kind](rows=rows, seed=1)
