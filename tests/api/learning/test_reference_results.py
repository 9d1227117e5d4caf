"""Answers worked out elsewhere: textbooks, and R's rpart and glmnet."""

import json
from pathlib import Path

import pytest
from pytest import approx

from tests.calls import metrics, ok, predict, train, upload, version_path

DATA = Path(__file__).parents[2] / "data"
AS_FITTED = {"calibration": "none", "validation": {"method": "none"}}
BANANA = {"long": "yes", "sweet": "yes", "yellow": "yes"}


@pytest.fixture(scope="module")
def fruit(api):
    return upload(api, DATA / "fruit.csv", label_column="fruit")


@pytest.fixture(scope="module")
def primaries(api, shared):
    corpus = upload(api, shared / "reference/primaries.csv", label_column="winner")
    return corpus, json.loads((shared / "reference/primaries.json").read_text())


def test_a_long_sweet_yellow_fruit_is_a_banana(api, fruit):
    job = train(api, fruit, algorithm="naive_bayes", params={"smoothing": 0}, **AS_FITTED)
    (prediction,) = predict(api, job, [BANANA], explain=True)
    posteriors = prediction["probabilities"]
    assert posteriors == approx({"Banana": 0.930748, "Orange": 0, "Other": 0.069252}, abs=1e-6)
    assert posteriors["Orange"] == 0
    rule = prediction["explanation"]["naive_bayes"]
    assert [rule[name]["joint"] for name in posteriors] == approx([0.252, 0, 0.01875])
    assert (rule["Banana"]["prior"], rule["Banana"]["likelihood"]) == approx((0.5, 0.504))

    table = ok(api.get(f"{version_path(job)}/likelihoods"))
    assert table["priors"] == approx({"Banana": 0.5, "Orange": 0.3, "Other": 0.2})
    long = next(row for row in table["items"] if (row["column"], row["level"]) == ("long", "yes"))
    assert long["likelihoods"] == approx({"Banana": 0.8, "Orange": 0, "Other": 0.5})


def test_smoothing_gives_the_orange_a_chance(api, fruit):
    job = train(api, fruit, algorithm="naive_bayes", params={"smoothing": 1}, **AS_FITTED)
    assert 0 < predict(api, job, [BANANA])[0]["probabilities"]["Orange"] < 0.01


def test_a_zero_likelihood_stays_zero_through_calibration(api, fruit):
    job = train(api, fruit, algorithm="naive_bayes", params={"smoothing": 0})
    assert predict(api, job, [BANANA])[0]["probabilities"]["Orange"] == 0


def test_a_newspaper_reader_is_less_likely_to_vote_centre_right(api):
    counts = {
        ("right", "yes"): 189,
        ("right", "no"): 351,
        ("other", "yes"): 299,
        ("other", "no"): 161,
    }
    rows = [{"label": v, "reads": r} for (v, r), count in counts.items() for _ in range(count)]
    job = train(
        api, upload(api, rows), algorithm="naive_bayes", params={"smoothing": 0}, **AS_FITTED
    )
    assert predict(api, job, [{"reads": "yes"}])[0]["probabilities"]["right"] == approx(
        0.387, abs=5e-4
    )


def test_the_nationality_tree(api):
    corpus = upload(api, DATA / "nationality.csv", label_column="nationality")
    params = {"min_split": 2, "min_leaf": 1, "cp": 0}
    job = train(api, corpus, algorithm="tree", params=params, **AS_FITTED)
    assert metrics(api, job)["training_accuracy"] == 1
    assert "weight" in ok(api.get(f"{version_path(job)}/tree"))["nodes"][1]["condition"]
    assert predict(api, job, [{"weight": 180, "sex": "F"}])[0]["label"] == "American"


@pytest.mark.parametrize("case", [0, 1])
def test_trees_match_rpart(api, primaries, case):
    corpus, reference = primaries
    expected = reference["trees"][case]
    params = {name: expected[name] for name in ("cp", "min_split", "min_leaf", "criterion")}
    job = train(
        api, corpus, algorithm="tree", columns=reference["predictors"], params=params, **AS_FITTED
    )
    found, tree = metrics(api, job), ok(api.get(f"{version_path(job)}/tree"))
    assert found["training_confusion_matrix"]["counts"] == expected["training_confusion"]
    assert found["leaves"] == len(tree["rules"]) == expected["leaves"]
    rows_in_r = sorted(int(rule.split("(")[0].split()[-3]) for rule in expected["rules"])
    assert sorted(node["rows"] for node in tree["nodes"]) == rows_in_r
    conditions = " ".join(node["condition"] for node in tree["nodes"][1:])
    assert "AFprop < 19.73629" in conditions and "region in {NE, S}" in conditions


@pytest.mark.parametrize("method", ["none", "cv"])
def test_the_cp_table_matches_rpart(api, primaries, method):
    corpus, reference = primaries
    spec = {"columns": reference["predictors"], "params": {"cp": 0.005}}
    table = metrics(
        api, train(api, corpus, algorithm="tree", validation={"method": method}, **spec)
    )["cp_table"]
    for row, expected in zip(table, reference["cp_table"], strict=True):
        assert {name: row[name] for name in expected} == approx(expected, abs=1e-6)
    if method == "cv":
        assert table[0]["cv_error"] == approx(1) and table[-1]["cv_error"] == approx(0.58, abs=0.04)
        assert table[0]["cv_standard_error"] == approx(0.02306, abs=1e-4)  # sqrt(p (1 - p) / n) / p


@pytest.mark.parametrize("case", range(4))
def test_logistic_regression_matches_glmnet(api, primaries, case):
    corpus, reference = primaries
    expected = reference["logistic"][case]
    spec = {
        "columns": reference["predictors"],
        "params": {k: expected[k] for k in ("alpha", "lambda")},
    }
    job = train(api, corpus, algorithm="logistic", **spec, **AS_FITTED)
    reply = ok(api.get(f"{version_path(job)}/coefficients"))
    found = {row["name"]: row["coefficients"]["obama"] for row in reply["items"]}
    found["(Intercept)"] = reply["intercept"]["obama"]
    assert found == approx(expected["coefficients"], abs=1e-3)
    assert {k for k in found if found[k] == 0} == {
        k for k, v in expected["coefficients"].items() if v == 0
    }
    rows = ok(api.get(f"/v1/corpora/{corpus}/rows", params={"limit": 5}))["items"]
    predictions = predict(api, job, [row["values"] for row in rows])
    assert [p["probabilities"]["obama"] for p in predictions] == approx(
        expected["first_five_p_obama"], abs=1e-3
    )
