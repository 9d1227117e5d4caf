import random

import pytest

from tests.calls import QUICK, finished, ok, refused, train, upload, version_path

SETTINGS = {"algorithm": "naive_bayes", "columns": ["text"], "validation": {"folds": 4, "seed": 3}}


def documents(size, topic, seed):
    """Each topic has words of its own for each class."""
    draw, rows = random.Random(seed), []
    for n in range(size):
        label = "ab"[n % 2]
        words = [f"{topic}{label}{draw.randrange(20)}" for _ in range(4)] + [f"n{seed}x{n}"]
        rows.append({"text": " ".join(words), "size": draw.random(), "label": label})
    return rows


@pytest.fixture
def first(api):
    return train(api, upload(api, documents(200, "old", 0)), **SETTINGS)


def append(api, job, rows):
    ok(api.post(f"/v1/corpora/{job['corpus']}/rows", json={"documents": rows}), 201)


def retrain(api, job, **body):
    path = f"/v1/models/{job['model']}"
    ended = finished(api, ok(api.post(f"{path}/retrain", json=body), 202))
    assert ended["status"] == "succeeded", ended["error"]
    return ended, ended["result"]["promotion"], ok(api.get(path))["aliases"]["production"]


def test_a_better_version_is_promoted_only_on_request(api, first):
    append(api, first, documents(120, "new", 1))
    job, promotion, production = retrain(api, first)
    assert (promotion["reason"], promotion["promoted"], production) == ("better", False, 1)
    version = ok(api.get(version_path(job)))
    assert (version["corpus_version"], version["spec"]) == (2, SETTINGS)

    job, promotion, production = retrain(api, first, promote=True)
    assert (promotion["promoted"], promotion["rows"], production) == (True, 120, 3)
    old, new = promotion["versions"]
    assert old["accuracy"] == 0.5 and new["accuracy"] > 0.95


def test_copies_of_what_production_saw_are_not_new_rows(api, first):
    append(api, first, documents(200, "old", 0) + documents(20, "new", 1) * 5)
    job, promotion, production = retrain(api, first, promote=True)
    assert (promotion["reason"], production, job["version"]) == ("too_few_rows", 1, 2)
    assert "20 held-out rows are new to version 1" in job["warnings"][-1]


def test_a_version_that_is_no_better_is_declined(api, first):
    append(api, first, documents(100, "old", 1))
    _, promotion, production = retrain(api, first, promote=True)
    assert (promotion["reason"], promotion["rows"], production) == ("not_better", 100, 1)


def test_a_version_that_drops_a_class_takes_force(api, first):
    append(api, first, documents(120, "new", 1))
    ok(api.patch(f"/v1/corpora/{first['corpus']}/classes", json={"rename": {"b": "c"}}))
    _, promotion, production = retrain(api, first, promote=True)
    assert (promotion["reason"], production) == ("incompatible", 1)
    alias = f"/v1/models/{first['model']}/aliases/production"
    problem = refused(api.put(alias, json={"version": 2}), 409)
    assert problem["code"] == "breaking_change" and "drops the classes 'b'" in problem["detail"]
    ok(api.put(alias, json={"version": 2, "force": True}))
    assert "'c'" in refused(api.post(f"{alias}/rollback"), 409)["detail"]
    assert ok(api.post(f"{alias}/rollback", json={"force": True}))["version"] == 1


def test_new_inputs_take_force_unless_the_alias_is_new(api, first):
    train(api, first["corpus"], model=first["model"], **QUICK)
    aliases = f"/v1/models/{first['model']}/aliases"
    problem = refused(api.put(f"{aliases}/production", json={"version": 2}), 409)
    assert "needs the new inputs 'size'" in problem["detail"]
    ok(api.put(f"{aliases}/trial", json={"version": 2}))
    ok(api.put(f"{aliases}/trial", json={"version": 1}))


def test_promotion_needs_validation(api, tickets):
    job = train(api, tickets, **QUICK)
    response = api.post(f"/v1/models/{job['model']}/retrain", json={"promote": True})
    assert refused(response)["code"] == "not_validated"
    assert retrain(api, job)[0]["version"] == 2


def test_retraining_does_not_bring_back_the_rows_of_a_version_that_was_rolled_back(api, first):
    append(api, first, documents(120, "new", 1))
    assert retrain(api, first, promote=True)[2] == 2
    ok(api.post(f"/v1/models/{first['model']}/aliases/production/rollback"))
    ok(api.delete(f"/v1/models/{first['model']}/versions/2"), 204)
    ok(api.post(f"/v1/corpora/{first['corpus']}/versions/2/restore"), 201)  # the same bad rows
    _, promotion, production = retrain(api, first, promote=True)
    assert (promotion["reason"], production) == ("rolled_back", 1)

    restore = f"/v1/corpora/{first['corpus']}/versions/1/restore"
    assert restore in promotion["detail"] and "120 of the labels" in promotion["detail"]
    assert ok(api.post(restore), 201)["rows"] == 200
    append(api, first, documents(120, "other", 2))
    _, promotion, production = retrain(api, first, promote=True)
    assert (promotion["reason"], promotion["rows"], production) == ("better", 120, 4)
