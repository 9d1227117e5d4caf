"""One server with tight limits, behind a path prefix, as a container might run it."""

import json
import os
import secrets

import pytest

from tests.calls import (
    QUICK,
    TICKETS,
    eventually,
    measured,
    new_key,
    ok,
    predict,
    refused,
    submit,
    train,
    upload,
)
from tests.server import KEY, Server
from tests.wire import Wire

CACHE_BYTES = 100_000


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    settings = {
        "port": "tcp://127.0.0.1:8000",  # as Kubernetes sets it
        "root_path": "/ml/",
        "log_level": "info",
        "model_cache_bytes": CACHE_BYTES,
        "max_reply_probabilities": 400,
        "max_body_bytes": 100_000,
        "max_upload_bytes": 10_000_000,
        "max_open_requests": 520,
        "max_open_uploads": 1,
        "upload_timeout_seconds": 2,
    }
    with Server(tmp_path_factory.mktemp("tight"), **settings) as server:
        yield server


@pytest.fixture(scope="module")
def job(tight):
    return train(tight.api, upload(tight.api, TICKETS), **QUICK)


def test_the_prefix_is_in_links_whether_or_not_the_proxy_strips_it(tight, job):
    for prefix in ("", "/ml"):
        ok(tight.api.post(f"{prefix}/v1/models/{job['model']}/predict", json={"inputs": ["a"]}))
        assert ok(tight.api.get(f"{prefix}/openapi.json"))["servers"] == [{"url": "/ml"}]
        assert "'/ml/openapi.json'" in tight.api.get(f"{prefix}/docs").text
        assert tight.api.get(f"{prefix}/docs/static/swagger-ui.css").status_code == 200
        refused(tight.client(key=None).get(f"{prefix}/v1/models"), 401)
    assert submit(tight.api, job["corpus"], **QUICK).headers["location"].startswith("/ml/v1/jobs/")


def test_the_cache_stays_in_bounds_and_keeps_aliased_versions(tight, job):
    api = tight.api
    versions = [train(api, job["corpus"], model=job["model"], **QUICK) for _ in range(15)]
    for version in versions:
        predict(api, version, ["a"])
        assert 0 < measured(api, "sortal_model_cache_bytes") <= CACHE_BYTES
    loads = measured(api, "sortal_model_loads_total")
    predict(api, job, ["a"])
    assert measured(api, "sortal_model_loads_total") == loads
    predict(api, versions[0], ["a"])
    assert measured(api, "sortal_model_loads_total") == loads + 1


def test_inputs_times_classes_is_limited(tight, job):
    assert len(predict(tight.api, job, ["a"] * 100)) == 100
    reply = tight.api.post(f"/v1/models/{job['model']}/predict", json={"inputs": ["a"] * 101})
    assert "100 inputs a request" in refused(reply, 413)["detail"]
    assert len(predict(tight.api, job, ["a"] * 200, top_k=2)) == 200


@pytest.mark.parametrize("path", ["/v1/corpora", "/v1/jobs", "/v1/models/absent/predict"])
def test_a_chunked_body_is_refused_while_it_streams(tight, path):
    headers = {"Transfer-Encoding": "chunked", "Content-Type": "application/json"}
    unfinished = b"%x\r\n" % 20_000_000 + b" " * 11_000_000
    assert Wire(tight).begin("POST", path, headers, unfinished).reply()[0] == 413


def test_stalled_callers_time_out_and_excess_uploads_are_turned_away(tight):
    headers = {"Content-Length": 100, "Content-Type": "application/json"}
    paths = ("/v1/corpora", "/v1/corpora", "/v1/jobs", "/v1/models/absent/predict")
    stalled = [Wire(tight).begin("POST", path, headers, b"{") for path in paths]
    replies = [wire.reply() for wire in stalled]
    # Either upload may be the first to take the one place.
    assert sorted(body["code"] for _, body in replies[:2]) == ["overloaded", "request_timeout"]
    assert sorted(status for status, _ in replies) == [408, 408, 408, 503]
    upload(tight.api, TICKETS)


def test_waiting_callers_hold_no_thread_and_too_many_are_turned_away(tight, job):
    (trainer,) = tight.processes("app.jobs.child")
    trainer.suspend()
    try:
        path = f"/v1/jobs/{ok(submit(tight.api, job['corpus'], **QUICK), 202)['id']}?wait=600"
        waiting = [Wire(tight).send("GET", path) for _ in range(500)]
        ok(tight.api.get("/v1/jobs"))  # more than there are threads or connections
        predict(tight.api, job, ["a"])
        leaving = [Wire(tight).send("GET", path) for _ in range(25)]

        def is_full():
            # A look may hold the last place while the others arrive, so one more follows it.
            leaving.append(Wire(tight).send("GET", path))
            return tight.api.get("/v1/jobs").headers.get("retry-after")

        eventually(is_full, seconds=30)
        ok(tight.api.get("/healthz"))
        for wire in leaving:
            wire.connection.close()
        eventually(lambda: tight.api.get("/v1/jobs").is_success)
    finally:
        trainer.resume()
    assert {wire.reply()[1]["status"] for wire in waiting} == {"succeeded"}


def test_deleting_returns_space(tight):
    def size():
        return sum(map(os.path.getsize, (tight.folder / "data").iterdir()))

    rows = [f"{secrets.token_hex(500)} word,{'ab'[n % 2]}" for n in range(8000)]
    corpus = upload(tight.api, "\n".join(["text,label", *rows]))
    full = size()
    ok(tight.api.delete(f"/v1/corpora/{corpus}"), 204)
    assert size() < full - 3_500_000


def test_logs_and_metrics_hold_no_key_or_document(tight, job):
    private, key = "private-words", new_key(tight.api, "predict")["key"]
    path, caller = f"/v1/models/{job['model']}/predict", tight.client(key)
    ok(caller.post(path, json={"inputs": [private]}))
    refused(caller.post(path, json={"inputs": [{private: 1}]}, headers={"X-Request-Id": "traced"}))
    refused(caller.get(f"/{private}?key={key}"), 404)
    refused(tight.client(private).get("/v1/jobs"), 401)
    shown = tight.api.get("/metrics").text + (log := tight.log.read_text())
    assert not any(secret in shown for secret in (private, key, KEY))
    records = [json.loads(line) for line in log.splitlines()[2:]]
    (traced,) = [record for record in records if record.get("request_id") == "traced"]
    assert (traced["route"], traced["status"]) == ("/v1/models/{model}/predict", 422)
