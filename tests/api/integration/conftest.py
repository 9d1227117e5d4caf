import random

import pytest

from tests.calls import TICKETS, train, upload


@pytest.fixture(scope="session")
def tickets(api):
    return upload(api, TICKETS)


@pytest.fixture(scope="session")
def documents_model(api, tickets):
    """No test changes it, or counts its traffic."""
    return train(api, tickets, algorithm="naive_bayes")


@pytest.fixture(scope="session")
def loans():
    draw, rows = random.Random(0), []
    for _ in range(600):
        income, region = round(draw.gauss(50, 15), 1), draw.choice(["EU", "NA", "APAC"])
        is_safe = income + 10 * (region == "NA") + draw.gauss(0, 8) > 50
        rows.append({"income": income, "region": region, "label": "safe" if is_safe else "risky"})
    return rows


@pytest.fixture(scope="session")
def table_model(api, loans):
    return train(api, upload(api, loans), algorithm="naive_bayes")
