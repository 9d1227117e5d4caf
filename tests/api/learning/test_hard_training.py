"""Corpora that trip classifiers up."""

import math

import numpy as np
import pytest
from pytest import approx

from models.catalog import CATALOG
from tests import made_up
from tests.calls import finished, metrics, ok, predict, refused, send_file, submit, train, upload

ALGORITHMS = [*CATALOG, "auto"]


def quick(algorithm):
    trees = {"params": {"trees": 30}} if algorithm in ("forest", "boosting") else {}
    return {"algorithm": algorithm} | trees


def warned(job, *words):
    return any(all(word in warning for word in words) for warning in job["warnings"])


def test_one_class_is_refused_before_a_job_is_queued(api):
    corpus = upload(api, [{"text": f"win prize {i}", "label": "spam"} for i in range(4)])
    assert "two classes" in refused(submit(api, corpus))["detail"]
    assert ok(api.get("/v1/jobs", params={"corpus": corpus}))["total"] == 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_class_of_one_row(api, algorithm):
    rows = [{"text": f"{name} {name} item {i}", "label": name} for name in "ab" for i in range(10)]
    corpus = upload(api, [*rows, {"text": "c c item 3", "label": "c"}])
    job = train(api, corpus, validation={"folds": 10}, **quick(algorithm))
    assert warned(job, "'c'")
    found = metrics(api, job)
    assert len(found["per_fold"]) == 10 and math.isfinite(found["log_loss"])
    held = ok(api.get(f"/v1/models/{job['model']}/versions/1/predictions"))["items"]
    assert len(held) == 21
    for row in held:
        assert list(row["probabilities"]) == ["a", "b", "c"]
        assert sum(row["probabilities"].values()) == approx(1, abs=1e-5)
        assert row["label"] != "c" or row["probabilities"]["c"] == 0  # its fold never saw one


@pytest.mark.parametrize("algorithm", ["auto", "logistic", "naive_bayes"])
def test_eight_rows_train_with_fewer_folds(api, algorithm):
    texts = {"spam": "win a free prize", "ham": "see you at lunch"}
    corpus = upload(
        api, [{"text": f"{t} {i}", "label": k} for k, t in texts.items() for i in range(4)]
    )
    job = train(api, corpus, algorithm=algorithm)
    assert warned(job, "4 folds") and len(metrics(api, job)["per_fold"]) == 4
    assert made_up.labels(predict(api, job, ["free prize", "lunch"])) == ["spam", "ham"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("column", [{"text": ["yes", "no"]}, {"x": [1.5, 2.5]}])
def test_two_rows_train(api, algorithm, column):
    ((name, values),) = column.items()
    corpus = upload(
        api, [{name: value, "label": label} for value, label in zip(values, "ab", strict=True)]
    )
    job = train(api, corpus, **quick(algorithm))
    assert sum(predict(api, job, [{name: values[0]}])[0]["probabilities"].values()) == approx(1)


@pytest.mark.parametrize("algorithm", ["logistic", "naive_bayes", "forest", "auto"])
def test_copies_do_not_flatter(api, algorithm):
    job = train(api, upload(api, made_up.gibberish(40) * 5), **quick(algorithm))
    found = metrics(api, job)
    assert found["accuracy"] < 0.72 and warned(job, "160", "copies") and warned(job, "baseline")
    low, high = found["intervals"]["accuracy"]
    assert high - low > 0.25  # as wide as 40 rows deserve


def test_a_column_that_gives_the_label_away_is_named_and_an_id_is_not_used(api):
    rows = made_up.customers()
    for number, row in enumerate(rows, 1):
        row |= {"id": number, "margin": (1 + number / 1000) * (1 if row["label"] == "stay" else -1)}
    job = train(api, upload(api, rows), algorithm="tree")
    assert warned(job, "'margin'") and not warned(job, "'spend'")
    version = ok(api.get(f"/v1/models/{job['model']}/versions/1"))
    assert sorted(version["settings"]["columns"]) == ["margin", "noise", "plan", "spend"]


def test_the_primaries_margin_gives_the_label_away(api, shared):
    corpus = upload(api, shared / "data/primaries/all.csv.gz", label_column="winner")
    assert warned(train(api, corpus, algorithm="naive_bayes"), "'margin'")


def test_letters_emoji_and_punctuation_are_tokens(api):
    texts = {"letters": "a b", "thumb": "👍", "frown": ":("}
    corpus = upload(
        api, [{"text": f"{t} {i}", "label": k} for k, t in texts.items() for i in range(4)]
    )
    job = train(api, corpus, algorithm="naive_bayes")
    assert made_up.labels(predict(api, job, list(texts.values()))) == list(texts)
    failed = finished(api, ok(submit(api, corpus, algorithm="logistic", text={"min_df": 50}), 202))
    assert failed["status"] == "failed" and "text.min_df" in failed["error"]


def test_each_gaussian_column_has_a_floor_of_its_own(api):
    random = np.random.default_rng(0)
    rows = [
        {
            "income": random.normal(5e7, 2e7),
            "ratio": random.normal(mean, 0.01),
            "fixed": 3,
            "label": name,
        }
        for name, mean in (("low", 0.4), ("high", 0.6))
        for _ in range(50)
    ]
    job = train(api, upload(api, rows), algorithm="naive_bayes", validation={"method": "none"})
    (prediction,) = predict(api, job, [{"income": 5e7, "ratio": 0.58, "fixed": 4}])
    assert prediction["probabilities"]["high"] > 0.999


def test_perfect_separation_without_a_penalty_ends_with_a_warning(api):
    corpus = upload(api, [{"x": x / 7, "label": "big" if x > 10 else "small"} for x in range(21)])
    job = train(api, corpus, algorithm="logistic", params={"lambda": 0})
    assert warned(job, "separate")
    posteriors = [
        p["probabilities"]["big"] for p in predict(api, job, [{"x": -1e300}, {"x": 1e300}])
    ]
    assert posteriors == approx([0, 1])


def test_labels_that_nearly_all_differ_are_refused(api):
    content = "text,label\n" + "".join(f"some words {i},{i * 3.7}\n" for i in range(200))
    assert "quantity" in refused(send_file(api, content))["detail"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_noise_comes_out_at_chance(api, algorithm):
    rows = made_up.gibberish(600, classes=3)
    job = train(api, upload(api, rows), validation={"folds": 5}, **quick(algorithm))
    found = metrics(api, job)
    assert found["accuracy"] < 0.4 and found["log_loss"] == approx(math.log(3), abs=0.03)
    answers = predict(api, job, made_up.inputs(made_up.gibberish(200, seed=5)))
    assert np.mean([answer["confidence"] for answer in answers]) < 0.42
