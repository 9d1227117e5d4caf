"""A look inside a model."""

import numpy as np
import pytest
from pytest import approx

from tests import made_up
from tests.calls import finished, ok, predict, refused, train, upload, version_path
from tests.made_up import TOPICS


def importance(api, job, **body):
    done = finished(api, ok(api.post(f"{version_path(job)}/importance", json=body), 202))
    assert done["status"] == "succeeded", done["error"]
    return done["result"]


@pytest.mark.parametrize("on_new_rows", [False, True])
def test_permutation_importance_ranks_columns_on_held_out_rows(api, trained, fresh, on_new_rows):
    body = {"corpus": upload(api, fresh("table", 200))} if on_new_rows else {}
    found = importance(api, trained("table", "forest"), **body)
    assert (found["rows"], found["retrained"]) == ((200, False) if on_new_rows else (75, True))
    spend, plan, noise = found["columns"]
    assert [spend["column"], plan["column"]] == ["spend", "plan"]
    assert spend["accuracy_decrease"] > 0.08 and abs(noise["accuracy_decrease"]) < 0.05


def test_permutation_importance_of_words(api, trained):
    found = importance(api, trained("text", "auto"))
    assert found["columns"][0]["accuracy_decrease"] > 0.4
    assert any(found["terms"][0]["term"] in words for words in TOPICS.values())


def test_partial_dependence_is_the_mean_of_the_ice_curves(api):
    rows = made_up.customers(60)
    job = train(api, upload(api, rows), algorithm="logistic")
    path = f"{version_path(job)}/partial-dependence"
    found = ok(api.get(path, params={"column": "spend", "points": 5, "ice": 60}))
    average = found["average"]["stay"]
    assert average == sorted(average) and average[-1] - average[0] > 0.5
    assert np.mean([curve["probabilities"]["stay"] for curve in found["ice"]], axis=0) == approx(
        average
    )
    moved = predict(api, job, [row | {"spend": found["grid"][1]} for row in rows])
    assert np.mean([p["probabilities"]["stay"] for p in moved]) == approx(average[1])
    by_plan = ok(api.get(path, params={"column": "plan"}))
    assert by_plan["grid"] == ["free", "pro", "team"] and np.argmax(by_plan["average"]["stay"]) == 1
    assert "spend" in refused(api.get(path, params={"column": "spent"}))["detail"]


@pytest.mark.parametrize("kind", ["table", "text"])
def test_a_prediction_follows_the_trees_rules(api, corpus, fresh, kind):
    job = train(api, corpus(kind), algorithm="tree", calibration="none")
    tree = ok(api.get(f"{version_path(job)}/tree"))
    nodes = tree["nodes"]
    assert sum(node["share"] for node in nodes if node["leaf"]) == approx(1) == nodes[0]["share"]
    for prediction in predict(api, job, made_up.inputs(fresh(kind, 10)), explain=True):
        node = nodes[0]
        for rule in prediction["explanation"]["rules"]:
            (node,) = (n for n in nodes if n["parent"] == node["id"] and n["condition"] == rule)
        assert node["leaf"] and node["probabilities"] == approx(
            prediction["probabilities"], abs=1e-9
        )
        (rule,) = (rule["rule"] for rule in tree["rules"] if rule["node"] == node["id"])
        assert f"then {prediction['label']}" in rule


def test_an_explanation_credits_whole_words(api, trained):
    (prediction,) = predict(
        api, trained("text", "auto"), ["Please help, my PARCEL is late"], explain=True
    )
    strongest = prediction["explanation"]["contributions"][:2]
    assert {entry["term"] for entry in strongest} == {"parcel", "late"}
    assert all(entry["contribution"] > 0 for entry in strongest)


def test_text_coefficients_are_paged_by_size(api, trained):
    path = f"{version_path(trained('text', 'logistic'))}/coefficients"
    whole, second = (
        ok(api.get(path, params={"limit": 6})),
        ok(api.get(path, params={"offset": 3, "limit": 3})),
    )
    sizes = [max(map(abs, row["coefficients"].values())) for row in whole["items"]]
    assert sizes == sorted(sizes, reverse=True) and second["items"] == whole["items"][3:]
    top = whole["items"][0]
    assert top["term"] in TOPICS[max(top["coefficients"], key=top["coefficients"].get)]


def test_gaussian_and_bernoulli_likelihoods(api):
    rows = [
        {"text": t, "x": x, "label": k}
        for t, x, k in [("p q", 1.5, "a"), ("p", 3.5, "a"), ("q", 10.5, "b"), ("q r", 14.5, "b")]
    ]
    spec = {"params": {"distribution": "bernoulli", "smoothing": 0}, "text": {"min_df": 1}}
    job = train(
        api, upload(api, rows), algorithm="naive_bayes", validation={"method": "none"}, **spec
    )
    number, *terms = ok(api.get(f"{version_path(job)}/likelihoods"))["items"]
    assert number["means"] == approx({"a": 2.5, "b": 12.5})
    assert number["standard_deviations"] == approx({"a": 2**0.5, "b": 8**0.5})
    found = {row["term"]: row["likelihoods"] for row in terms}
    assert (found["p"], found["q"]) == (approx({"a": 1, "b": 0}), approx({"a": 0.5, "b": 1}))
    assert predict(api, job, [{"text": "q", "x": 2}])[0]["probabilities"] == {"a": 0, "b": 1}


@pytest.mark.parametrize("part", ["tree", "coefficients", "likelihoods"])
def test_another_algorithms_parts_are_refused(api, trained, part):
    reply = api.get(f"{version_path(trained('text', 'forest'))}/{part}")
    assert refused(reply)["code"] == "wrong_algorithm"
