"""The promises that hold for every algorithm, on text, on tables and on both."""

import numpy as np
import pytest
from pytest import approx

from models.catalog import CATALOG
from tests.calls import metrics, ok, predict, version_path
from tests.made_up import TOPICS, inputs, labels

pytestmark = [
    pytest.mark.parametrize("algorithm", [*CATALOG, "auto"]),
    pytest.mark.parametrize("kind", ["text", "table", "mixed"]),
]


def test_it_learns_and_gives_a_posterior_for_every_class(api, trained, fresh, kind, algorithm):
    rows = fresh(kind)
    predictions = predict(api, trained(kind, algorithm), inputs(rows))
    for prediction in predictions:
        posteriors = prediction["probabilities"]
        assert list(posteriors) == sorted(set(labels(rows)))
        assert sum(posteriors.values()) == approx(1) and min(posteriors.values()) >= 0
        assert (
            posteriors[prediction["label"]] == prediction["confidence"] == max(posteriors.values())
        )
    assert np.mean(np.array(labels(predictions)) == labels(rows)) > 0.6


def test_a_row_gets_the_same_answer_alone_as_in_a_batch(api, trained, fresh, kind, algorithm):
    job, rows = trained(kind, algorithm), inputs(fresh(kind, 20))
    assert predict(api, job, rows[7:8])[0] == predict(api, job, rows)[7]


def test_the_metrics_agree_with_each_other(api, trained, kind, algorithm):
    found = metrics(api, trained(kind, algorithm))
    counts = np.array(found["confusion_matrix"]["counts"])
    assert found["method"] == ("oob" if algorithm == "forest" else "cv")
    assert counts.sum() == found["rows"] == found["training_rows"]
    assert found["accuracy"] == approx(np.trace(counts) / counts.sum())
    assert found["misclassification_rate"] == approx(1 - found["accuracy"])
    low, high = found["intervals"]["accuracy"]
    assert found["baseline_accuracy"] < low < found["accuracy"] < high
    folds = found["per_fold"]
    assert sum(fold["accuracy"] * fold["rows"] for fold in folds) == approx(np.trace(counts))
    tuning = found["tuning"]
    assert tuning["chosen"][tuning["setting"]] in [p[tuning["setting"]] for p in tuning["curve"]]


def test_contributions_add_up_to_the_score(api, trained, fresh, kind, algorithm):
    for prediction in predict(api, trained(kind, algorithm), inputs(fresh(kind, 12)), explain=True):
        explanation, confidence = prediction["explanation"], prediction["confidence"]
        total = explanation["base"] + sum(c["contribution"] for c in explanation["contributions"])
        assert total == approx(explanation["score"], abs=1e-6)
        as_probability = (
            total if explanation["scale"] == "probability" else 1 / (1 + np.exp(-total))
        )
        assert as_probability == approx(confidence, abs=1e-6)


def test_influence_finds_what_decides_the_label(api, trained, kind, algorithm):
    found = ok(api.get(f"{version_path(trained(kind, algorithm))}/influence"))["classes"]
    if kind == "table":
        spend = {name: next(e for e in found[name] if e["column"] == "spend") for name in found}
        assert (spend["stay"]["direction"], spend["leave"]["direction"]) == ("for", "against")
        assert found["stay"][0]["column"] == "spend" and found["stay"][0]["influence"] == 1
    elif kind == "text":
        for name, entries in found.items():
            (topic,) = (topic for topic, words in TOPICS.items() if entries[0]["term"] in words)
            assert entries[0]["direction"] == ("for" if topic == name else "against")
    else:
        assert all("desk" in [entry["column"] for entry in entries] for entries in found.values())
