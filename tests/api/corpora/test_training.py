"""Corpora as jobs and predictions see them."""

import json

import pytest

from tests.api.corpora.shortcuts import documents, send_rows
from tests.calls import metrics, ok, predict, refused, submit, train, upload

PLAIN = {"algorithm": "naive_bayes", "validation": {"method": "none"}, "calibration": "none"}
ROWS = [
    {
        "id": n,
        "day": f"2024-01-{n + 1:02}",
        "size": None if n == 3 else n % 3 + n % 2 * 1.5,
        "code": ["01", "1", "1.0", "02134"][n % 4],
        "vip": n % 5 == 0,
        "label": "ab"[n % 2],
    }
    for n in range(24)
]
INPUT = {"size": 1.5, "code": "01", "vip": True}


@pytest.fixture(scope="module")
def corpus(api):
    return upload(api, ROWS)


@pytest.fixture(scope="module")
def model(api, corpus):
    return train(api, corpus, **PLAIN)


def posteriors(api, job, *inputs):
    return [found["probabilities"] for found in predict(api, job, list(inputs))]


def refusal(api, job, body):
    headers = {"Content-Type": "application/json"}
    return refused(api.post(f"/v1/models/{job['model']}/predict", content=body, headers=headers))


def test_csv_and_json_give_equal_posteriors(api, model):
    def line(row):
        size = "NA" if row["size"] is None else str(row["size"]).replace(".", ",")
        return ";".join(map(str, (row | {"size": size}).values())) + "\n"

    saved = train(
        api, upload(api, "ID;Day;Size;Code;VIP;Label\n" + "".join(map(line, ROWS))), **PLAIN
    )
    assert posteriors(api, saved, *ROWS) == posteriors(api, model, *ROWS)


def test_inputs_bind_by_name_however_they_are_spelt(api, model):
    reordered = {"unused": [1], "vip": "TRUE", "Code": " 01", "size": "1,5"}
    first, second, other_code = posteriors(api, model, INPUT, reordered, INPUT | {"code": 1})
    assert first == second != other_code
    gaps = posteriors(api, model, *(INPUT | {"size": gap} for gap in (None, "", "NA", "?")))
    assert gaps == [gaps[0]] * 4
    assert gaps[0] != first


def test_an_unseen_category_is_answered_with_a_warning(api, model):
    assert "code" in " ".join(predict(api, model, [INPUT | {"code": "9"}])[0]["warnings"])


@pytest.mark.parametrize(
    ("second", "causes"),
    [
        ({"size": 1, "cdoe": "1", "vip": True}, ["inputs[1]", "'code'", "'cdoe'"]),
        ({"code": "1", "vip": True}, ["inputs[1]", "'size'"]),
        (INPUT | {"size": "big"}, ["inputs[1]", "'big'", "'size'"]),
        (INPUT | {"code": ["1"]}, ["code"]),
        ("a document", ["inputs[1]", "object"]),
    ],
)
def test_a_bad_input_is_named(api, model, second, causes):
    detail = refusal(api, model, json.dumps({"inputs": [INPUT, second]}))["detail"]
    assert all(cause in detail for cause in causes), detail


@pytest.mark.parametrize(
    "number", ["NaN", '"NaN"', "1e999", '"1e999"', "-Infinity", "9" * 400], ids=len
)
def test_a_number_that_is_not_finite_is_refused(api, model, number):
    refusal(api, model, f'{{"inputs": [{{"size": {number}, "code": "1", "vip": true}}]}}')


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"columns": ["sise"]}, "'size'"),
        ({"columns": ["id"]}, "ignored"),
        ({"columns": ["label"]}, "is the label"),
        ({"validation": {"time_column": "vip"}}, "neither dates nor numbers"),
        ({"validation": {"group_column": "team"}}, "'team'"),
    ],
)
def test_a_column_that_cannot_be_used_is_refused_before_queueing(api, corpus, spec, cause):
    assert cause in refused(submit(api, corpus, algorithm="naive_bayes", **spec))["detail"]


def test_dates_can_order_the_folds_or_be_a_predictor(api, corpus):
    validation = {"time_column": "day", "folds": 2}
    timed = train(api, corpus, algorithm="naive_bayes", validation=validation)
    assert 0 < sum(map(sum, metrics(api, timed)["confusion_matrix"]["counts"])) < len(ROWS)

    rows = [{"day": row["day"], "label": "late" if row["id"] > 11 else "early"} for row in ROWS]
    dated = train(api, upload(api, rows, kinds={"day": "number"}), **PLAIN)
    found = predict(api, dated, [{"day": "2 Jan 2024"}, {"day": "23/01/2024"}])
    assert [each["label"] for each in found] == ["early", "late"]


def test_unlabelled_rows_are_not_trained_on(api, model):
    more = upload(api, [*ROWS, ROWS[0] | {"size": 1000, "label": None}])
    assert posteriors(api, train(api, more, **PLAIN), INPUT) == posteriors(api, model, INPUT)


def test_erasure_names_the_models_that_learned_from_the_rows_and_deletion_spares_them(api):
    name = upload(api, documents() * 2)
    before = train(api, name, **PLAIN)
    ok(send_rows(api, name, documents([("my secret", "billing")])), 201)
    after = train(api, name, **PLAIN)
    erased = ok(
        api.post(f"/v1/corpora/{name}/erase", json={"column": "text", "values": ["my secret"]})
    )
    assert erased["models"] == [{"model": after["model"], "version": 1}]

    ok(api.delete(f"/v1/corpora/{name}"), 204)
    assert predict(api, before, ["I was charged twice"])[0]["label"] == "billing"
