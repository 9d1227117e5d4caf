import io
import json
import zipfile

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from tests.calls import QUICK, metrics, ok, predict, refused, train, unique, version_path
from tests.server import Server

TEXTS = ["refund my payment", "where is my parcel", ""]


def export(api, job):
    return api.get(f"{version_path(job)}/export").raise_for_status().content


def send(api, content, model=None):
    return api.post(f"/v1/models/{model or unique()}/import", files={"file": ("m", content)})


def altered(content, part, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if name == part:
                is_json = name.endswith("json")
                parsed = json.loads(data) if is_json else safetensors.numpy.load(data)
                parsed |= change(parsed)
                data = json.dumps(parsed) if is_json else safetensors.numpy.save(parsed)
            new.writestr(name, data)
    return file.getvalue()


@pytest.fixture(scope="module")
def exported(api, documents_model):
    return export(api, documents_model)


def test_another_server_gives_the_same_answers(api, tmp_path, documents_model, table_model, loans):
    with Server(tmp_path, "--no-worker") as other:
        for job, inputs in ((documents_model, TEXTS), (table_model, loans)):
            content = export(api, job)
            copy = ok(send(other.api, content, job["model"]), 201)
            original = ok(api.get(version_path(job)))
            for field in ("settings", "spec", "columns", "classes", "scores", "seed", "algorithm"):
                assert copy[field] == original[field]
            assert predict(other.api, job, inputs) == predict(api, job, inputs)
            assert metrics(other.api, job) == metrics(api, job)
            path, body = f"/v1/models/{job['model']}", {"inputs": inputs[:8]}
            shares = ok(api.post(f"{path}/shares", json=body))
            assert ok(other.api.post(f"{path}/shares", json=body)) == shares
            assert ok(other.api.get(f"{version_path(job)}/predictions"))["total"] > 0
            assert export(other.api, job) == content
        assert ok(other.api.get(f"{path}/drift"))["status"] == "stable"
        assert refused(other.api.post(f"{path}/retrain"))["code"] == "corpus_required"


def test_an_import_is_the_next_version_and_not_yet_production(api, tickets, exported):
    name = train(api, tickets, **QUICK)["model"]
    assert ok(send(api, exported, name), 201)["version"] == 2
    assert ok(api.get(f"/v1/models/{name}"))["aliases"] == {"production": 1}


@pytest.mark.parametrize(
    "spec",
    [
        QUICK,
        {"validation": {"folds": 2}},
        {"algorithm": "forest", "params": {"trees": 10}},
        {"algorithm": "logistic", "validation": {"method": "holdout"}},
        {"algorithm": "tree", "validation": {"folds": 3}},
    ],
)
def test_every_kind_of_validation_imports(api, tickets, spec):
    job = train(api, tickets, **spec)
    assert predict(api, ok(send(api, export(api, job)), 201), TEXTS) == predict(api, job, TEXTS)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(api, documents_model, exported, place, is_cut):
    at = int(place * len(exported))
    rest = b"" if is_cut else bytes([exported[at] ^ 0x55]) + exported[at + 1 :]
    response = send(api, exported[:at] + rest)
    if response.status_code == 201:  # the byte was in a date, say
        assert predict(api, response.json(), TEXTS) == predict(api, documents_model, TEXTS)
    else:
        assert refused(response)["code"] == "damaged_export"


def described(change):
    def alter(arrays):
        description = json.loads(arrays["description"].tobytes())
        change(description)
        return {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}

    return alter


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("version.json", lambda m: {"metrics": {}}),
        ("version.json", lambda m: {"metrics": m["metrics"] | {"accuracy": "0.9"}}),
        ("version.json", lambda m: {"metrics": m["metrics"] | {"accuracy": float("nan")}}),
        ("version.json", lambda m: {"settings": m["settings"] | {"columns": ["other"]}}),
        ("version.json", lambda m: {"settings": m["settings"] | {"params": None}}),
        ("version.json", lambda m: {"spec": {"algorithm": "magic"}}),
        ("version.json", lambda m: {"seed": 2**70}),
        ("version.json", lambda m: {"format": "one"}),
        ("record.safetensors", lambda r: {"labels": r["labels"] + 99}),
        ("record.safetensors", lambda r: {"held_rows": r["held_rows"] - 1}),
        ("record.safetensors", lambda r: {"units": r["units"].astype(np.float32)}),
        ("record.safetensors", lambda r: {"posteriors": r["posteriors"] * 2}),
        ("record.safetensors", lambda r: {"more": r["labels"]}),
        ("model.safetensors", lambda a: {"texts.0.idf": a["texts.0.idf"][:-1]}),
        ("model.safetensors", described(lambda d: d["classes"].pop())),
        ("model.safetensors", described(lambda d: d["reference"]["predicted"].pop())),
        ("model.safetensors", described(lambda d: d["reference"].update(confidence=7))),
    ],
)
def test_an_altered_file_is_refused_and_leaves_nothing(api, exported, part, change):
    name = unique()
    assert refused(send(api, altered(exported, part, change), name))["code"] == "damaged_export"
    refused(api.get(f"/v1/models/{name}"), 404)


def test_a_newer_format_and_a_body_that_is_no_form_say_so(api, exported):
    newer = altered(exported, "version.json", lambda _: {"format": 2})
    assert refused(send(api, newer))["code"] == "newer_model_format"
    assert "curl -F" in refused(api.post("/v1/models/m/import", json={}))["detail"]
