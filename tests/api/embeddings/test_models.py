"""Training with the real encoder, and using what comes of it."""

import csv
import io
import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.calls import (
    QUICK,
    TICKETS,
    eventually,
    finished,
    measured,
    metrics,
    ok,
    predict,
    refused,
    submit,
    train,
    unique,
    upload,
    version_path,
)
from tests.encoders import DEFAULT, EMBEDDED, default_folder
from tests.wire import Wire

pytestmark = pytest.mark.parametrize("engine", ["sqlite"], indirect=True)

UNKNOWN_WORDS = {"reimbursement overbilled": "billing", "postman shipment": "delivery"}
TEXTS = ["Give me my money back", "", "the app " * 200, *UNKNOWN_WORDS]


def posteriors(predictions):
    return [pytest.approx(each["probabilities"], abs=1e-5) for each in predictions]


def test_the_report_says_what_they_gain_and_cost(api, embedded):
    report, plain = metrics(api, embedded), train(api, embedded["corpus"], validation={"folds": 3})
    figures = report["embeddings"]
    assert figures["with"]["accuracy"] == report["accuracy"] > figures["without"]["accuracy"]
    assert figures["without"]["accuracy"] == pytest.approx(
        metrics(api, plain)["accuracy"], abs=0.02
    )
    assert figures["milliseconds_with"] > figures["milliseconds_without"] > 0
    assert (figures["used"], figures["truncated_share"]) == (True, 0)
    assert "embedding" in [row["name"] for row in report["leaderboard"]]
    encoder = ok(api.get(version_path(embedded)))["settings"]["embeddings"]
    assert (encoder["name"], encoder["revision"]) == (DEFAULT, default_folder().name)
    assert "embeddings" not in metrics(api, plain)


def test_unknown_words_are_understood_and_an_empty_text_gets_the_priors(api, embedded):
    *unknown, empty, spaces = predict(api, embedded, [*UNKNOWN_WORDS, "", " \n"])
    assert [each["label"] for each in unknown] == list(UNKNOWN_WORDS.values())
    assert all("from its embedding" in each["warnings"][0] for each in unknown)
    assert empty == spaces
    assert set(empty["probabilities"].values()) == {0.25}
    assert "priors" in empty["warnings"][0]


def test_equal_spellings_agree_and_odd_characters_do_no_harm(api, embedded):
    first, second = predict(api, embedded, ["I don’t see my ｒｅ́ｓｕｍｅ́", "i DON'T see my résumé"])
    assert first == second
    odd = api.post(
        f"/v1/models/{embedded['model']}/predict", content=r'{"inputs": ["\ud800 \u0000"]}'
    )
    assert odd.status_code in (200, 422)


def test_an_answer_does_not_depend_on_the_requests_beside_it(api, embedded):
    alone = [predict(api, embedded, [text])[0] for text in TEXTS]
    with ThreadPoolExecutor(len(TEXTS)) as callers:
        together = list(callers.map(lambda text: predict(api, embedded, [text])[0], TEXTS))
    sliced = predict(api, embedded, TEXTS * 4, ids=list(range(4 * len(TEXTS))))
    assert [each["probabilities"] for each in together + sliced] == posteriors(alone) * 5
    assert [each["id"] for each in sliced] == list(range(len(sliced)))
    late = api.post(f"/v1/models/{embedded['model']}/predict", json={"inputs": [*TEXTS * 4, 7]})
    assert "inputs[20]" in refused(late)["detail"]


def test_a_large_request_lets_others_through(api, embedded):
    plain = train(api, embedded["corpus"], **QUICK)
    predict(api, plain, ["refund"])

    def answered():
        return measured(api, "sortal_predictions_total", model=embedded["model"])

    before = answered()
    with ThreadPoolExecutor(1) as caller:
        large = caller.submit(predict, api, embedded, [TEXTS[2]] * 80)
        eventually(lambda: answered() > before)
        assert predict(api, plain, ["refund"])[0]["label"] == "billing"
        assert predict(api, embedded, ["refund"])[0]["label"] == "billing"
        assert not large.done()


def test_the_words_and_the_embedding_add_up_to_the_score(api, embedded):
    known, empty, _, unknown, _ = predictions = predict(api, embedded, TEXTS, explain=True)
    for prediction in predictions:
        why, confidence = prediction["explanation"], prediction["confidence"]
        total = why["base"] + sum(why["parts"].values())
        assert total == pytest.approx(math.log(confidence / (1 - confidence)), abs=1e-4)
        own = [part["contribution"] for part in why["contributions"] if part.get("embedding")]
        assert own == [why["parts"]["embedding"]]
    assert (
        known["explanation"]["parts"]["embedding"]
        > 0
        < unknown["explanation"]["parts"]["embedding"]
    )
    assert not any(empty["explanation"]["parts"].values())


def test_every_way_of_scoring_gives_the_same_answers(api, embedded):
    model, texts = embedded["model"], list(UNKNOWN_WORDS)
    expected, path = predict(api, embedded, texts), f"/v1/models/{model}"
    labels = [each["label"] for each in expected]

    file = {"file": ("new.csv", "\n".join(["text", *texts]))}
    job = finished(api, ok(api.post(f"{path}/score", files=file), 202))
    result = api.get(f"/v1/jobs/{job['id']}/result").content.decode("utf-8-sig")
    assert [float(row["confidence"]) for row in csv.DictReader(io.StringIO(result))] == [
        pytest.approx(each["confidence"], abs=1e-5) for each in expected
    ]
    tensor = {"name": "text", "datatype": "BYTES", "shape": [2], "data": texts}
    outputs = ok(api.post(f"/v2/models/{model}/infer", json={"inputs": [tensor]}))["outputs"]
    assert labels in [output["data"] for output in outputs]
    assert ok(api.post(f"{path}/invocations", json={"inputs": texts}))["predictions"] == labels

    corpus = upload(api, [{"text": text, "label": label} for text, label in UNKNOWN_WORDS.items()])
    assert (
        ok(api.post(f"{version_path(embedded)}/evaluate", json={"corpus": corpus}))["accuracy"] == 1
    )
    archive = api.get(f"{version_path(embedded)}/export").content
    copy = ok(api.post(f"/v1/models/{unique()}/import", files={"file": ("m", archive)}), 201)
    assert predict(api, copy, texts) == expected
    assert ok(api.get(f"{path}/drift"))["signals"]


@pytest.mark.parametrize(
    "spec",
    [
        {"validation": {"method": "none"}},
        {"validation": {"method": "holdout", "test_fraction": 0.4, "learning_curve": True}},
        {"calibration": "none", "class_weight": "balanced"},
        {"algorithm": "naive_bayes", "params": {"smoothing": [0.1, 1]}},
        {"algorithm": "forest", "params": {"trees": 10}},
        {"algorithm": "tree", "validation": {"method": "none"}},
    ],
    ids=str,
)
def test_they_join_any_algorithm_and_validation(api, embedded, spec):
    job = train(api, embedded["corpus"], **EMBEDDED | spec)
    predictions = predict(api, job, list(UNKNOWN_WORDS), explain=True)
    assert [each["label"] for each in predictions] == list(UNKNOWN_WORDS.values())
    assert job["result"]["algorithm"] == "blend"
    assert metrics(api, job)["embeddings"]["texts"] == {"encoded": 0, "reused": 100}
    assert len(ok(api.get(f"{version_path(job)}/influence"))["classes"]) == 4


def test_each_text_column_of_a_table_has_its_own_embedding(api, embedded):
    rows = [
        {"note": f"sent on day {n % 3}" * (n % 2), "body": row["text"], "age": n % 7 + 0.5}
        | {"label": row["label"]}
        for n, row in enumerate(csv.DictReader(TICKETS.read_text().splitlines()))
    ]
    job = train(api, upload(api, rows, text_columns=["note", "body"]), **EMBEDDED)
    (answer,) = predict(api, job, [{"note": None, "body": TEXTS[-1], "age": 2}], explain=True)
    why = answer["explanation"]
    own = {p["column"]: p["contribution"] for p in why["contributions"] if p.get("embedding")}
    assert (answer["label"], own["note"]) == ("delivery", 0)
    assert own["body"] > 0
    assert why["base"] + sum(why["parts"].values()) == pytest.approx(why["score"])

    importance = finished(api, ok(api.post(f"{version_path(job)}/importance"), 202))["result"]
    assert importance["columns"][0]["column"] == "body"
    assert importance["columns"][0]["accuracy_decrease"] > 0.4
    assert ok(api.get(f"{version_path(job)}/partial-dependence?column=age"))["rows"] == 100


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"text": {"embeddings": "someone/else"}}, DEFAULT),
        ({"text": {"embeddings": "/etc"}}, "SORTAL_ENCODERS"),
        ({"algorithm": "forest", "validation": {"method": "oob"}}, "needs folds"),
        ({"algorithm": "naive_bayes", "params": {"prior": "uniform"}}, "class_weight"),
    ],
)
def test_what_cannot_work_is_refused_at_submission(api, spec, words):
    assert words in refused(submit(api, upload(api, TICKETS), **EMBEDDED | spec))["detail"]


def test_a_table_without_text_cannot_have_them(api):
    corpus = upload(api, [{"size": n + 0.5, "label": n % 2} for n in range(9)])
    assert "no text column" in refused(submit(api, corpus, **EMBEDDED))["detail"]
    train(api, corpus, algorithm="tree", text={"embeddings": False})


def test_a_large_request_stops_when_its_caller_leaves(server, api, embedded):
    def answered():
        return measured(api, "sortal_predictions_total", model=embedded["model"])

    def abandoned():
        return measured(api, "sortal_http_requests_total", status="499")

    before, earlier = answered(), abandoned()
    body = {"inputs": [f"parcel number {n}" for n in range(50_000)]}
    wire = Wire(server).send("POST", f"/v1/models/{embedded['model']}/predict", body)
    eventually(lambda: answered() > before)
    wire.connection.close()
    eventually(lambda: abandoned() > earlier)
    stopped_at = answered()
    predict(api, embedded, ["one more, which waits its turn"])
    assert answered() == stopped_at + 1 < before + 50_000
