"""Validation that does not flatter, and judging versions on other rows."""

import csv
import io
from collections import Counter

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as oracle

from tests import made_up
from tests.calls import metrics, ok, predict, refused, train, upload, version_path
from tests.made_up import inputs, labels

BAYES = {"algorithm": "naive_bayes"}


def held_out(api, job, **filters):
    return ok(api.get(f"{version_path(job)}/predictions", params={"limit": 1000} | filters))[
        "items"
    ]


@pytest.mark.parametrize("kind", ["text", "table"])
def test_the_metrics_are_those_of_the_out_of_fold_predictions(api, trained, kind):
    job = trained(kind, "logistic")
    found, rows = metrics(api, job), held_out(api, job)
    truth, predicted = labels(rows), [row["predicted"] for row in rows]
    scores = np.array([list(row["probabilities"].values()) for row in rows])
    scores /= scores.sum(axis=1, keepdims=True)
    given = scores[:, 1] if kind == "table" else scores
    assert found["confusion_matrix"]["counts"] == oracle.confusion_matrix(truth, predicted).tolist()
    assert found["kappa"] == approx(oracle.cohen_kappa_score(truth, predicted))
    assert found["macro_f1"] == approx(oracle.f1_score(truth, predicted, average="macro"))
    assert found["log_loss"] == approx(oracle.log_loss(truth, scores), abs=1e-5)
    positive = {"pos_label": "stay"} if kind == "table" else {}
    assert found["brier"] == approx(oracle.brier_score_loss(truth, given, **positive), abs=1e-5)
    assert found["roc_auc"] == approx(
        oracle.roc_auc_score(truth, given, multi_class="ovr"), abs=1e-4
    )
    report = oracle.classification_report(truth, predicted, output_dict=True)
    curves = ok(api.get(f"{version_path(job)}/curves"))
    for k, (name, figures) in enumerate(found["per_class"].items()):
        own = np.array(truth) == name
        assert (figures["precision"], figures["recall"]) == approx(
            (report[name]["precision"], report[name]["recall"])
        )
        assert figures["average_precision"] == approx(
            oracle.average_precision_score(own, scores[:, k]), abs=1e-3
        )
        area = np.trapezoid(curves[name]["recall"], curves[name]["false_positive_rate"])
        assert area == approx(figures["roc_auc"], abs=0.01)


def test_out_of_fold_predictions_download_and_filter(api):
    rows = [row | {"label": "=" + row["label"]} for row in made_up.tickets(noise=0.5)]
    job = train(api, upload(api, rows), **BAYES)
    reply = api.get(f"{version_path(job)}/predictions", params={"format": "csv"})
    saved = list(csv.DictReader(io.StringIO(reply.text)))
    assert [row["label"] for row in saved] == ["'" + label for label in labels(rows)]
    assert set(Counter((row["fold"], row["label"]) for row in saved).values()) == {5}
    cell = held_out(api, job, label="=billing", predicted="=login")
    assert 0 < len(cell) == metrics(api, job)["confusion_matrix"]["counts"][0][1]
    assert {"text": cell[0]["values"]["text"], "label": "=billing"} in rows


def test_choosing_among_many_settings_does_not_flatter(api):
    params = {
        "smoothing": np.geomspace(0.001, 100, 20).tolist(),
        "distribution": ["multinomial", "bernoulli"],
    }
    gaps = []
    for seed in range(4):
        corpus = upload(api, made_up.gibberish(100, seed))
        found = metrics(api, train(api, corpus, params=params, calibration="none", **BAYES))
        gaps.append(max(point["score"] for point in found["tuning"]["curve"]) - found["accuracy"])
    assert min(gaps) > -1e-9 and np.mean(gaps) > 0.01


def test_a_holdout_is_stratified(api, corpus):
    job = train(
        api, corpus("text"), validation={"method": "holdout", "test_fraction": 0.4}, **BAYES
    )
    assert set(Counter(labels(held_out(api, job))).values()) == {20}
    assert (metrics(api, job)["method"], metrics(api, job)["training_rows"]) == ("holdout", 150)


@pytest.mark.parametrize("spec", [BAYES, {"algorithm": "forest", "params": {"trees": 30}}])
def test_a_group_stays_in_one_fold(api, spec):
    authors = made_up.gibberish(30, words=4)
    rows = [
        a | {"text": f"{a['text']} note {i}", "author": f"a{n}"}
        for n, a in enumerate(authors)
        for i in range(6)
    ]
    corpus = upload(api, rows)
    mixed_up = metrics(api, train(api, corpus, columns=["text"], **spec))
    grouped = metrics(api, train(api, corpus, validation={"group_column": "author"}, **spec))
    assert mixed_up["accuracy"] > 0.95 and grouped["accuracy"] < 0.75


@pytest.mark.parametrize("method", ["cv", "holdout"])
def test_by_time_later_rows_are_tested_on_earlier_ones(api, method):
    # A fashion lasts ten days, so it tells nothing about later ones.
    days = np.random.default_rng(0).permutation(200).tolist()
    rows = [
        {
            "text": f"fashion{day // 10} post {day}",
            "label": "ab"[day // 10 % 2],
            "sent": str(np.datetime64("2024-01-01") + np.timedelta64(day, "D")),
        }
        for day in days
    ]
    corpus = upload(api, rows)
    folds = {"folds": 4} if method == "cv" else {}
    job = train(api, corpus, validation={"method": method, "time_column": "sent"} | folds, **BAYES)
    assert (
        metrics(api, train(api, corpus, **BAYES))["accuracy"]
        > 0.95
        > 0.6
        > metrics(api, job)["accuracy"]
    )
    tested = sorted((row["values"]["sent"], row["fold"]) for row in held_out(api, job))
    assert [fold for _, fold in tested] == sorted(fold for _, fold in tested)
    assert len(tested) == (160 if method == "cv" else 40) and tested[-1][0].startswith("2024-07-18")


def test_the_learning_curve_rises(api, corpus):
    job = train(api, corpus("text"), algorithm="logistic", validation={"learning_curve": True})
    first, *_, last = metrics(api, job)["learning_curve"]
    assert (first["training_rows"], last["training_rows"]) == (14, 135)
    assert first["accuracy"] + 0.05 < last["accuracy"]


def test_overfitting_is_warned_of(api, corpus):
    params = {"cp": 0, "min_split": 2}
    job = train(api, corpus("table"), algorithm="tree", params=params)
    assert any("overfits" in warning for warning in job["warnings"])
    assert not train(api, corpus("table"), algorithm="logistic")["warnings"]


def test_without_validation_held_out_figures_are_null(api, corpus):
    job = train(api, corpus("text"), validation={"method": "none"})
    found = metrics(api, job)
    assert found["accuracy"] is found["confusion_matrix"] is found["tuning"] is None
    assert found["training_accuracy"] > 0.9
    assert refused(api.get(f"{version_path(job)}/label-errors"))["code"] == "not_validated"


@pytest.mark.parametrize("kind", ["text", "table"])
def test_evaluation_reports_the_rows_it_was_trained_on(api, trained, fresh, kind):
    job, new = trained(kind, "logistic"), fresh(kind)
    old = (made_up.tickets() if kind == "text" else made_up.customers(holes=0.05))[:10]
    rows = [*old, *new[:-1], new[-1] | {"label": "other"}]
    found = ok(api.post(f"{version_path(job)}/evaluate", json={"corpus": upload(api, rows)}))
    right = np.array(labels(predict(api, job, inputs(rows)))) == labels(rows)
    assert (found["trained_rows"], found["unseen"]["rows"]) == (10, 90)
    assert (found["accuracy"], found["unseen"]["accuracy"]) == approx(
        (right.mean(), right[10:].mean())
    )
    assert "10 of these 100" in found["warnings"][0] and "'other'" in found["warnings"][1]


def test_evaluation_names_an_absent_column(api, trained, corpus):
    path = f"{version_path(trained('table', 'logistic'))}/evaluate"
    assert "spend" in refused(api.post(path, json={"corpus": corpus("text")}))["detail"]


@pytest.mark.parametrize("on_new_rows", [False, True])
def test_two_versions_are_compared_row_by_row(api, corpus, fresh, on_new_rows):
    model = train(api, corpus("table"), columns=["noise"], **BAYES)["model"]
    train(api, corpus("table"), model=model, algorithm="logistic")
    body = {"versions": ["production", 2]}
    body |= {"corpus": upload(api, fresh("table", 200))} if on_new_rows else {}
    found = ok(api.post(f"/v1/models/{model}/compare", json=body))
    weak, strong = found["versions"]
    change = found["difference"]["accuracy"]
    assert found["rows"] == (200 if on_new_rows else 300) and found["better"] == 2
    assert (
        0
        < change["interval"][0]
        < change["estimate"]
        == approx(strong["accuracy"] - weak["accuracy"])
    )
    itself = ok(api.post(f"/v1/models/{model}/compare", json=body | {"versions": [2, 2]}))
    assert itself["difference"]["accuracy"]["interval"] == [0, 0] and itself["better"] is None
    on_own = api.post(f"/v1/models/{model}/compare", json=body | {"corpus": corpus("table")})
    assert refused(on_own)["code"] == "no_held_out_rows"
