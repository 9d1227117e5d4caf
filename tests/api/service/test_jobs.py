import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.calls import (
    QUICK,
    TICKETS,
    eventually,
    finished,
    metrics,
    ok,
    read_job,
    refused,
    send_file,
    submit,
    train,
    unique,
    upload,
    version_path,
)


@pytest.fixture
def endless(api):
    """A running job that would take minutes, and so holds the queue up."""
    draw = random.Random(0)
    rows = [f"{draw.random()},{draw.random()},{draw.choice('ab')}" for _ in range(5000)]
    corpus = upload(api, "\n".join(["x,y,label", *rows]))
    spec = {"params": {"trees": 1000}, "validation": {"method": "cv", "folds": 100}}
    job = ok(submit(api, corpus, algorithm="forest", **spec), 202)
    eventually(lambda: read_job(api, job)["progress"] > 0)
    yield job
    api.post(f"/v1/jobs/{job['id']}/cancel")


def test_a_job_makes_a_version(api, tickets):
    reply = submit(api, tickets, algorithm="naive_bayes", validation={"seed": 7})
    queued = ok(reply, 202)
    assert (queued["status"], queued["progress"], queued["version"]) == ("queued", 0, None)
    job = ok(api.get(reply.headers["location"], params={"wait": 300}))
    assert (job["status"], job["progress"], job["version"]) == ("succeeded", 1, 1)
    version = ok(api.get(version_path(job)))
    assert version["spec"] == {"algorithm": "naive_bayes", "validation": {"seed": 7}}
    assert (version["corpus"], version["corpus_version"], version["seed"]) == (tickets, 1, 7)
    assert version["classes"] == ["account", "billing", "delivery", "technical"]
    assert version["scores"]["accuracy"] == metrics(api, job)["accuracy"] > 0.6


@pytest.mark.parametrize(
    ("change", "status", "named"),
    [
        ({"corpus": "absent"}, 404, "absent"),
        ({"corpus_version": 9}, 404, "9"),
        ({"model": "a/b"}, 422, "model"),
        ({"algorithm": "svm"}, 422, "algorithm"),
        ({"columns": ["txet"]}, 422, "txet"),
        ({"algorithm": "tree", "params": {"smoothing": 1}}, 422, "smoothing"),
        ({"validaton": {}}, 422, "validaton"),
    ],
)
def test_a_bad_request_is_refused_before_it_is_queued(api, tickets, change, status, named):
    body = {"corpus": tickets, "model": (model := unique())} | change
    assert named in refused(api.post("/v1/jobs", json=body), status)["detail"]
    assert ok(api.get("/v1/jobs", params={"model": model}))["total"] == 0


def test_cancelling_stops_a_running_job_and_frees_the_runner(api, tickets, endless):
    waited = ok(api.get(f"/v1/jobs/{endless['id']}", params={"wait": 0.1}))
    assert waited["status"] == "running"
    assert 0 < waited["progress"] < 1
    assert refused(api.delete(f"/v1/jobs/{endless['id']}"), 409)["code"] == "job_not_ended"
    dropped, kept = (ok(submit(api, tickets, **QUICK), 202) for _ in range(2))
    for job in (dropped, endless, endless):
        assert ok(api.post(f"/v1/jobs/{job['id']}/cancel"))["status"] == "cancelled"
    assert finished(api, kept)["status"] == "succeeded"
    for job in (dropped, endless):
        assert read_job(api, job)["status"] == "cancelled"
        refused(api.get(f"/v1/models/{job['model']}"), 404)
    assert refused(api.post(f"/v1/jobs/{kept['id']}/cancel"), 409)["code"] == "job_ended"


def test_a_queued_job_is_pinned_to_its_corpus_version(api, endless):
    grown, replaced = upload(api, TICKETS), upload(api, TICKETS)
    serving = train_later(api, grown)
    orphaned = train_later(api, replaced)
    more = {"documents": [{"text": "Do you sell hats?", "label": "sales"}]}
    ok(api.post(f"/v1/corpora/{grown}/rows", json=more), 201)
    ok(api.delete(f"/v1/corpora/{replaced}"), 204)
    upload(api, TICKETS, name=replaced)
    api.post(f"/v1/jobs/{endless['id']}/cancel")

    serving, orphaned = finished(api, serving), finished(api, orphaned)
    assert "sales" not in ok(api.get(version_path(serving)))["classes"]
    assert (orphaned["status"], orphaned["error_code"]) == ("failed", "corpus_not_found")
    assert replaced in orphaned["error"]
    ok(api.delete(f"/v1/corpora/{grown}"), 204)
    ok(api.post(f"/v1/models/{serving['model']}/predict", json={"inputs": ["refund"]}))


def train_later(api, corpus):
    return ok(submit(api, corpus, **QUICK), 202)


def test_jobs_are_listed_newest_first_and_can_be_deleted(api, tickets):
    first = train(api, tickets, **QUICK)
    second = train(api, tickets, model=first["model"], **QUICK)
    query = {"model": first["model"], "status": "succeeded", "limit": 1}
    page = ok(api.get("/v1/jobs", params=query))
    assert (page["total"], page["items"]) == (2, [second])
    assert ok(api.get("/v1/jobs", params=query | {"offset": 1}))["items"] == [first]
    ok(api.delete(f"/v1/jobs/{first['id']}"), 204)
    assert refused(api.get(f"/v1/jobs/{first['id']}"), 404)["code"] == "job_not_found"
    ok(api.get(version_path(first)))


def test_uploads_jobs_and_polling_at_once_all_succeed(api, tickets):
    model = unique()
    work = [
        lambda: train(api, tickets, model=model, **QUICK),
        lambda: ok(send_file(api, TICKETS.read_bytes()), 201),
        lambda: [ok(api.get(path)) for path in ("/v1/jobs", "/v1/models", "/v1/corpora") * 3],
    ]
    with ThreadPoolExecutor(12) as threads:
        results = list(threads.map(lambda step: step(), work * 4))
    assert sorted(job["version"] for job in results[::3]) == [1, 2, 3, 4]
