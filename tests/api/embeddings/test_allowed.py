"""The operator's list of encoders, and a version's hold on its own."""

import sys

import pytest

from models.embeddings.allowed import Encoders
from models.embeddings.base import Identity
from models.errors import LearningError
from tests.calls import (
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
from tests.encoders import DEFAULT, default_folder, toy_encoder
from tests.server import Server

UNTUNED = {"algorithm": "naive_bayes", "validation": {"method": "none"}}


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    """A server with three folders, one of them missing, and a hub that it cannot reach."""
    folder = tmp_path_factory.mktemp("offline")
    toy_encoder(folder / "toy")
    toy_encoder(folder / "blind", scale=0.0)
    entries = f"{folder}/toy, ./blind, {folder}/absent, {DEFAULT}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_HUB_CACHE", str(folder / "hub"))
        server = Server(folder, encoders=entries).start()
    yield server
    server.__exit__()


def test_a_missing_encoder_says_what_to_do(offline):
    api, corpus = offline.api, upload(offline.api, TICKETS)
    assert ok(api.get("/v1/encoders"))["encoders"] == ["toy", "blind", "absent", DEFAULT]
    detail = refused(submit(api, corpus, text={"embeddings": "absent"}))["detail"]
    assert "folder does not exist" in detail
    assert str(offline.folder) not in detail
    job = finished(api, ok(submit(api, corpus, text={"embeddings": DEFAULT}), 202))
    assert job["error_code"] == "encoder_unavailable"
    assert f"hf download {DEFAULT}" in job["error"]


def test_an_encoder_that_adds_nothing_is_left_out(offline):
    api = offline.api
    job = train(api, upload(api, TICKETS), text={"embeddings": "blind"}, validation={"folds": 3})
    assert not metrics(api, job)["embeddings"]["used"]
    assert "does without them" in " ".join(job["warnings"])
    assert ok(api.get(version_path(job)))["settings"]["embeddings"] is None
    assert "priors" in predict(api, job, ["zzz"])[0]["warnings"][0]


def test_a_version_never_answers_with_another_encoder(offline):
    api, folder = offline.api, offline.folder / "toy"
    job = train(api, upload(api, TICKETS), text={"embeddings": True}, **UNTUNED)
    before, archive = predict(api, job, ["refund"]), api.get(f"{version_path(job)}/export").content
    toy_encoder(folder, scale=2.0)
    offline.stop()
    offline.start()
    problem = refused(api.post(f"/v1/models/{job['model']}/predict", json={"inputs": ["a"]}), 503)
    imported = refused(api.post(f"/v1/models/{unique()}/import", files={"file": ("m", archive)}))
    assert problem["code"] == imported["code"] == "encoder_unavailable"
    assert "SORTAL_ENCODERS" in problem["detail"]
    toy_encoder(folder)
    assert predict(api, job, ["refund"]) == before


@pytest.mark.parametrize("engine", ["sqlite"], indirect=True)
def test_versions_share_an_encoder_which_the_cache_counts_once(api, embedded):
    size = metrics(api, embedded)["embeddings"]["memory_bytes"]
    second = train(api, embedded["corpus"], text={"embeddings": DEFAULT}, **UNTUNED)
    for job in (embedded, second):
        predict(api, job, ["refund"])
    eventually(lambda: size < measured(api, "sortal_model_cache_bytes") < 2 * size)


def test_a_revision_that_only_a_version_names_is_never_downloaded(monkeypatch):
    import huggingface_hub

    asked, folder = [], default_folder()

    def download(name, *, revision, local_files_only, **_):
        if local_files_only:
            raise FileNotFoundError
        asked.append((name, revision))
        return folder

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    for name in (DEFAULT, "someone/else", str(folder)):
        named = Identity(
            name=name, revision="f" * 40, checksum="0" * 64, dimensions=1, max_tokens=1
        )
        with pytest.raises(LearningError, match="none that this server allows"):
            Encoders(DEFAULT).find(named)
    assert asked == [(DEFAULT, None)]


def test_a_server_without_the_extra_or_an_encoder_says_so(monkeypatch):
    with pytest.raises(LearningError, match="allows no encoder"):
        Encoders("none").check(True)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(LearningError, match=r"install '\.\[embeddings\]'"):
        Encoders(DEFAULT).check(True)
