from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.calls import QUICK, TICKETS, finished, new_key, ok, refused, unique, upload


@pytest.fixture
def once():
    return {"Idempotency-Key": unique()}


def test_a_retried_upload_gets_the_first_reply(api, once):
    form, content = {"name": unique()}, TICKETS.read_bytes()

    def send(content):
        return api.post("/v1/corpora", data=form, files={"file": content}, headers=once)

    first, second = send(content), send(content)
    assert first.request.headers["content-type"] != second.request.headers["content-type"]
    assert ok(first, 201) == ok(second, 201)
    assert second.headers["idempotent-replayed"] == "true"
    assert refused(send(content.replace(b"twice", b"again")))["code"] == "idempotency_key_reused"


def test_racing_retries_happen_once(api, once):
    corpus, model = upload(api, TICKETS), unique()
    requests = {
        f"/v1/corpora/{corpus}/rows": {"documents": [{"text": "refund", "label": "billing"}]},
        "/v1/jobs": {"corpus": corpus, "model": model} | QUICK,
    }
    for path, body in requests.items():
        key = {name: value + path for name, value in once.items()}
        with ThreadPoolExecutor(6) as threads:
            sent = [threads.submit(api.post, path, json=body, headers=key) for _ in range(6)]
        replies = [future.result() for future in sent]
        assert all(reply.is_success for reply in replies), [reply.text for reply in replies]
        assert len({(reply.text, reply.headers.get("location")) for reply in replies}) == 1
    assert ok(api.get(f"/v1/corpora/{corpus}"))["rows"] == 101
    (job,) = ok(api.get("/v1/jobs", params={"model": model}))["items"]
    finished(api, job)


def test_a_failure_is_not_remembered_and_callers_do_not_share_keys(server, api, once):
    body = {"corpus": unique(), "model": unique()} | QUICK
    refused(api.post("/v1/jobs", json=body, headers=once), 404)
    upload(api, TICKETS, name=body["corpus"])
    callers = (api, server.client(new_key(api, "write")["key"]))
    jobs = [ok(caller.post("/v1/jobs", json=body, headers=once), 202) for caller in callers]
    assert [finished(api, job)["version"] for job in jobs] == [1, 2]


def test_the_secret_of_a_new_key_is_never_kept_for_a_replay(api, once):
    body = {"name": "same", "scopes": ["read"]}
    first, second = (ok(api.post("/v1/keys", json=body, headers=once), 201) for _ in range(2))
    assert first["key"] != second["key"]
