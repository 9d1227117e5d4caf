import csv
import json

import numpy as np
import pytest

from tests.calls import QUICK, TICKETS, measured, ok, predict, refused, train, upload
from tests.wire import Wire

CLASSES = ["account", "billing", "delivery", "technical"]
TEXTS = [row["text"] for row in csv.DictReader(TICKETS.read_text().splitlines())]


def ask(api, job, **body):
    return api.post(f"/v1/models/{job['model']}/predict", json=body)


def test_every_class_gets_a_posterior(api, trained):
    reply = ok(ask(api, trained, inputs=["refund my payment", {"text": "reset password", "x": 1}]))
    assert (reply["model"], reply["version"]) == (trained["model"], 1)
    assert [p["label"] for p in reply["predictions"]] == ["billing", "account"]
    for prediction in reply["predictions"]:
        assert list(prediction) == ["label", "confidence", "probabilities"]
        assert list(prediction["probabilities"]) == CLASSES
        assert sum(prediction["probabilities"].values()) == pytest.approx(1)
        assert prediction["confidence"] == max(prediction["probabilities"].values())


@pytest.mark.parametrize("top_k", [None, 2, 99])
def test_a_sliced_request_equals_single_ones_in_both_formats(api, trained, top_k):
    texts = [*TEXTS[::10], "zzz"]
    options = {"top_k": top_k, "min_confidence": 0.9, "coverage": 0.95}
    alone = [predict(api, trained, [text], **options)[0] for text in texts]
    options["ids"] = ids = [n if n % 2 else f"row {n}" for n in range(len(texts) * 300)]
    objects = predict(api, trained, texts * 300, **options)
    assert objects == [single | {"id": id_} for single, id_ in zip(alone * 300, ids, strict=True)]

    arrays = ok(ask(api, trained, inputs=texts * 300, format="arrays", **options))
    assert (arrays["classes"], arrays["ids"]) == (CLASSES, ids)
    for plural, name in [("labels", "label"), ("abstained",) * 2, ("class_sets", "classes")]:
        assert arrays[plural] == [p[name] for p in objects]
    assert arrays["probabilities"] == [list(p["probabilities"].values()) for p in objects]
    names = arrays["top_classes"] if top_k else [CLASSES] * len(ids)
    assert names == [list(p["probabilities"]) for p in objects]
    assert arrays["warnings"] == {
        str(n): p["warnings"] for n, p in enumerate(objects) if "warnings" in p
    }
    assert len(arrays["warnings"]) == 300


def test_top_k_abstention_and_sets_follow_from_the_posteriors(api, trained):
    inputs = ["my card", "the", "I forgot my password"]
    plain = predict(api, trained, inputs)
    chosen = predict(api, trained, inputs, top_k=2, min_confidence=0.8, coverage=0.9)
    for full, short in zip(plain, chosen, strict=True):
        ranked = sorted(full["probabilities"].items(), key=lambda pair: -pair[1])
        assert list(short["probabilities"].items()) == ranked[:2]
        assert short["classes"] == [name for name, _ in ranked[: len(short["classes"])]] != []
        assert short["abstained"] == (full["confidence"] < 0.8)
        assert short["label"] == (None if short["abstained"] else full["label"])
    assert {short["abstained"] for short in chosen} == {True, False}


def test_explanations_come_in_both_formats(api, trained):
    objects = predict(api, trained, TEXTS[:3], explain=True)
    arrays = ok(ask(api, trained, inputs=TEXTS[:3], explain=True, format="arrays"))
    assert arrays["explanations"] == [prediction.pop("explanation") for prediction in objects]
    assert objects == predict(api, trained, TEXTS[:3])
    assert "100" in refused(ask(api, trained, inputs=["a"] * 101, explain=True), 413)["detail"]


def test_requests_scored_together_get_their_own_answers_and_errors(server, api, trained):
    batches = [[text, "zzz"][: 1 + n % 2] for n, text in enumerate(TEXTS[::5])]
    expected = [predict(api, trained, inputs) for inputs in batches]
    for spoiler in (["fine"], ["fine", 7]):
        with server.paused():  # so that they are all waiting in one turn
            wires = [Wire(server) for _ in range(len(batches) + 1)]
            for wire, inputs in zip(wires, [spoiler, *batches], strict=True):
                wire.send("POST", f"/v1/models/{trained['model']}/predict", {"inputs": inputs})
        (status, first), *others = [wire.reply() for wire in wires]
        assert [reply["predictions"] for _, reply in others] == expected
    assert status == 422
    assert "inputs[1]" in first["detail"]


def test_names_that_json_must_escape_come_back_as_typed(api):
    labels = sorted(['say "hi"', "a\\b,[c]", "100%s", "é😀"])
    documents = [{"text": f"word{n} x", "label": label} for n, label in enumerate(labels)]
    job = train(api, upload(api, documents * 3), **QUICK)
    for prediction, label in zip(
        predict(api, job, [d["text"] for d in documents]), labels, strict=True
    ):
        assert (prediction["label"], list(prediction["probabilities"])) == (label, labels)


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ("", 422, "JSON"),
        ("[]", 422, "body"),
        ("{}", 422, "inputs"),
        ('{"inputs": []}', 422, "inputs"),
        ('{"inputs": "one"}', 422, "inputs"),
        ('{"inputs": [{"txet": "a"}]}', 422, "text"),
        ('{"inputs": [NaN]}', 422, "NaN"),
        ('{"inputs": [{"text": 1e999}]}', 422, "infinity"),
        ('{"inputs": ["\\ud800"]}', 422, "surrogate"),
        ('{"inputs": ["a"], "ids": [1, 2]}', 422, "ids"),
        ('{"inputs": ["a"], "topk": 1}', 422, "topk"),
        ('{"inputs": ["a"], "top_k": 0}', 422, "top_k"),
        ('{"inputs": ["a"], "version": true}', 422, "version"),
        ('{"inputs": ["a"], "version": 99}', 404, "99"),
        pytest.param(json.dumps({"inputs": ["a"] * 500 + [None]}), 422, "inputs[500]", id="late"),
        pytest.param('{"inputs": ' + "[" * 10**5 + "]" * 10**5 + "}", 422, "nested", id="deep"),
        pytest.param(json.dumps({"inputs": [""] * 100_001}), 413, "100,000", id="many"),
    ],
)
def test_a_bad_request_names_its_fault(api, trained, body, status, named):
    reply = api.post(f"/v1/models/{trained['model']}/predict", content=body)
    assert named in refused(reply, status)["detail"]


def test_coverage_needs_a_validated_version(api, tickets):
    reply = ask(api, train(api, tickets, **QUICK), inputs=["a"], coverage=0.9)
    assert refused(reply)["code"] == "not_validated"


def test_documents_are_counted_by_predicted_class(api, tickets):
    job = train(api, tickets, **QUICK)
    labels = [p["label"] for inputs in (TEXTS, TEXTS[:2]) for p in predict(api, job, inputs)]
    for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
        series = {"model": job["model"], "version": "1", "class": label}
        assert measured(api, "sortal_predictions_total", **series) == count


def test_every_missing_column_is_named(api):
    rows = [{"age": n, "town": "ab"[n % 2], "pets": n % 3, "label": "xy"[n % 2]} for n in range(9)]
    job = train(api, upload(api, rows), **QUICK)
    reply = api.post(f"/v1/models/{job['model']}/predict", json={"inputs": [{"Town": "a"}]})
    assert "lacks the columns 'age', 'pets'." in refused(reply)["detail"]
