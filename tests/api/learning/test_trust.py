"""The default model, and posteriors that can be acted on."""

import numpy as np
import pytest
from pytest import approx

from tests import made_up
from tests.calls import metrics, ok, predict, train, upload, version_path
from tests.made_up import inputs, labels


@pytest.fixture(scope="module")
def hard(api):
    return upload(api, made_up.tickets(900, noise=0.55))


@pytest.fixture(scope="module")
def job(api, hard):
    return train(api, hard)


def test_auto_shows_what_it_tried_and_what_it_chose(api, job):
    board = {row["name"]: row for row in metrics(api, job)["leaderboard"]}
    assert {"logistic", "naive_bayes", "weighted_logistic"} <= set(board)
    members = ok(api.get(version_path(job)))["settings"]["members"]
    served = {name: row["weight"] for name, row in board.items() if row["weight"]}
    assert {member["algorithm"]: member["weight"] for member in members} == served


def test_auto_finds_what_a_linear_model_cannot(api):
    random = np.random.default_rng(0)
    rows = [
        {"u": u, "v": v, "label": str(u * v > 0)} for u, v in random.normal(size=(300, 2)).tolist()
    ]
    found = metrics(api, train(api, upload(api, rows), validation={"folds": 3}))
    board = {row["name"]: row["accuracy"] for row in found["leaderboard"]}
    assert board["logistic"] < 0.7 and min(board["boosting"], found["accuracy"]) > 0.9


def test_calibration_tames_naive_bayes(api):
    def echoed(seed):
        return [
            row | {"text": f"{row['text']} " * 4} for row in made_up.tickets(900, seed, noise=0.55)
        ]

    corpus, new = upload(api, echoed(0)), upload(api, echoed(1))
    errors = {}
    for calibration in ("auto", "none"):
        trained = train(api, corpus, algorithm="naive_bayes", calibration=calibration)
        assert metrics(api, trained)["calibration"]["applied"] == (calibration == "auto")
        errors[calibration] = ok(
            api.post(f"{version_path(trained)}/evaluate", json={"corpus": new})
        )["ece"]
    assert errors["auto"] < 0.06 and errors["none"] > 0.15


def test_abstaining_buys_the_accuracy_that_was_reported(api, job):
    rows = made_up.tickets(900, seed=1, noise=0.55)
    curve = metrics(api, job)["accuracy_by_coverage"]
    half = min(curve, key=lambda point: abs(point["coverage"] - 0.5))
    answers = predict(api, job, inputs(rows), min_confidence=half["min_confidence"])
    right = [
        a["label"] == row["label"]
        for a, row in zip(answers, rows, strict=True)
        if not a["abstained"]
    ]
    assert len(right) / len(rows) == approx(0.5, abs=0.08)
    assert (
        np.mean(right) == approx(half["accuracy"], abs=0.06)
        and half["accuracy"] > curve[0]["accuracy"] + 0.1
    )


@pytest.mark.parametrize("coverage", [0.85, 0.97])
def test_class_sets_cover_as_often_as_asked(api, job, coverage):
    rows = made_up.tickets(900, seed=2, noise=0.55)
    sets = [answer["classes"] for answer in predict(api, job, inputs(rows), coverage=coverage)]
    covered = np.mean([row["label"] in own for row, own in zip(rows, sets, strict=True)])
    assert covered == approx(coverage, abs=(1 - coverage) / 3 + 0.01) and all(sets)


@pytest.mark.parametrize(("coverage", "size"), [(1e-20, 1), (0.99999, 3)])
def test_class_sets_at_the_extremes(api, job, coverage, size):
    assert len(predict(api, job, ["refund"], coverage=coverage)[0]["classes"]) == size


def test_changed_labels_are_found_and_corrected(api):
    rows = made_up.tickets(300, noise=0)
    spoilt = [row | {"label": "login"} if i % 30 == 0 else row for i, row in enumerate(rows)]
    corpus = upload(api, spoilt)
    path = f"{version_path(train(api, corpus, algorithm='logistic'))}/label-errors"
    suspects = ok(api.get(path, params={"limit": 10}))["items"]
    assert {s["values"]["text"] for s in suspects} == {row["text"] for row in rows[::30]}
    assert {(s["label"], s["suggested"]) for s in suspects} == {("login", "billing")}
    corrections = [{"row": s["row"], "label": s["suggested"]} for s in suspects]
    fixed = ok(api.patch(f"/v1/corpora/{corpus}/labels", json={"labels": corrections}))
    assert (fixed["version"], set(fixed["classes"].values())) == (2, {100})
    assert ok(api.get(path))["items"][0]["current_label"] == "billing"


def test_class_shares_are_corrected_for_errors(api, job):
    rows = made_up.tickets(3000, seed=3, noise=0.55)
    batch = [row for i, row in enumerate(rows) if row["label"] == "billing" or i % 8 == 0]
    truth = labels(batch).count("billing") / len(batch)
    found = ok(api.post(f"/v1/models/{job['model']}/shares", json={"inputs": inputs(batch)}))[
        "shares"
    ]
    low, high = found["billing"]["interval"]
    assert found["billing"]["predicted_share"] < low < truth < high < low + 0.25
    assert sum(entry["share"] for entry in found.values()) == approx(1)
