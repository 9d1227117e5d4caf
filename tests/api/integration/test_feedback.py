import pytest

from tests.calls import QUICK, TICKETS, ok, refused, train, upload

TEXTS = ["refund my payment", "the invoice is wrong", "my card was charged twice"]


@pytest.fixture
def model(api):
    job = train(api, upload(api, TICKETS), algorithm="naive_bayes")
    return job | {"path": f"/v1/models/{job['model']}"}


def send(api, model, inputs, labels, **more):
    return api.post(f"{model['path']}/feedback", json={"inputs": inputs, "labels": labels} | more)


def test_live_accuracy_is_kept_by_version(api, model):
    train(api, model["corpus"], model=model["model"], **QUICK)
    receipt = ok(send(api, model, TEXTS, ["billing", " billing ", "fraud"]), 201)
    assert (receipt["version"], receipt["correct"]) == (1, 2) and "'fraud'" in receipt["warnings"][
        0
    ]
    ok(send(api, model, TEXTS[:1], ["billing"], version=2), 201)
    live = ok(api.get(f"{model['path']}/live-accuracy", params={"window": "1h"}))
    first, second = live["versions"]
    assert (first["rows"], first["accuracy"], second["accuracy"]) == (3, pytest.approx(2 / 3), 1)
    assert first["interval"] == pytest.approx([0.2077, 0.9385], abs=1e-4)
    assert first["validation_accuracy"] == model["result"]["scores"]["accuracy"]
    (wrong,) = ok(api.get(f"{model['path']}/feedback", params={"correct": False}))["items"]
    assert (wrong["input"], wrong["predicted"]) == ({"text": TEXTS[2]}, "billing")
    assert ok(api.get(f"{model['path']}/traffic"))["predictions"] == 0

    ok(api.delete(f"{model['path']}/feedback/{wrong['id']}"), 204)
    refused(api.delete(f"{model['path']}/feedback/{wrong['id']}"), 404)
    ok(api.delete(f"{model['path']}/versions/2"), 204)
    live = ok(api.get(f"{model['path']}/live-accuracy"))
    assert ([each["accuracy"] for each in live["versions"]], live["pending"]) == ([1, 1], 3)


def test_feedback_moves_to_the_corpus_once(api, model):
    ok(send(api, model, [TEXTS[0], {"Text": "a\0b", "other": [1]}], ["billing", 7]), 201)
    corpus = ok(api.post(f"{model['path']}/feedback/append"), 201)
    assert (corpus["version"], corpus["added_rows"], corpus["classes"]["7"]) == (2, 2, 1)
    rows = ok(api.get(f"/v1/corpora/{model['corpus']}/rows", params={"offset": 100}))["items"]
    assert [row["values"] for row in rows] == [{"text": TEXTS[0]}, {"text": "a\0b"}]
    assert refused(api.post(f"{model['path']}/feedback/append"), 409)["code"] == "no_feedback"
    items = ok(api.get(f"{model['path']}/feedback"))["items"]
    assert [(item["input"], item["corpus"]) for item in items] == [(None, model["corpus"])] * 2
    assert ok(api.get(f"{model['path']}/live-accuracy"))["versions"][0]["rows"] == 2


def test_a_table_keeps_columns_that_the_model_does_not_use(api, loans, tickets):
    corpus = upload(api, [loan | {"key": n} for n, loan in enumerate(loans)], id_column="key")
    job = train(api, corpus, columns=["income"], **QUICK)
    model = {"path": f"/v1/models/{job['model']}"}
    inputs = [{"income": 1.234, "region": "NA", "key": 0}, {"income": None}, {"income": "7"}]
    ok(send(api, model, inputs, ["safe"] * 3), 201)
    refused(api.post(f"{model['path']}/feedback/append", json={"corpus": tickets}), 409)
    reply = ok(api.post(f"{model['path']}/feedback/append"), 201)
    assert (reply["added_rows"], reply["replaced_rows"]) == (2, 1)
    rows = ok(api.get(f"/v1/corpora/{corpus}/rows", params={"offset": 599}))["items"]
    found = [(row["values"]["income"], row["values"]["region"]) for row in rows]
    assert found == [(1.234, "NA"), (None, None), (7, None)]


@pytest.mark.parametrize(
    ("inputs", "labels"),
    [(["a"], []), (["a"], [" "]), (["a"], [None]), (["a"], ["\0"]), (["a", {"txt": "b"}], "xy")],
)
def test_bad_feedback_stores_nothing(api, documents_model, inputs, labels):
    model = {"path": f"/v1/models/{documents_model['model']}"}
    refused(send(api, model, inputs, list(labels)))
    assert ok(api.get(f"{model['path']}/feedback"))["total"] == 0


def test_feedback_goes_with_its_model(api, model):
    ok(send(api, model, TEXTS, ["billing"] * 3), 201)
    ok(api.delete(model["path"]), 204)
    train(api, model["corpus"], model=model["model"], **QUICK)
    assert ok(api.get(f"{model['path']}/feedback"))["total"] == 0


def test_an_integer_past_64_bits_does_not_block_the_append(api, model):
    ok(send(api, model, [{"text": 10**30}], ["billing"]), 201)
    assert ok(api.post(f"{model['path']}/feedback/append"), 201)["added_rows"] == 1
