import re

import pytest
from sqlalchemy import select

from app.access.tables import ApiKey
from tests.calls import QUICK, TICKETS, new_key, ok, refused, train, upload
from tests.wire import Wire

OPEN = {"/healthz", "/readyz"}
GRANTS = {
    "predict": {"predict"},
    "read": {"read"},
    "write": {"read", "write"},
    "admin": {"predict", "read", "write", "admin"},
}


@pytest.fixture(scope="module")
def operations(api):
    paths = ok(api.get("/openapi.json"))["paths"]
    return [
        (method.upper(), re.sub(r"{\w+}", "absent", path), operation)
        for path, methods in paths.items()
        for method, operation in methods.items()
        if path not in OPEN
    ]


def needed(operation):
    return operation["security"][0]["key"][0]


def test_each_route_needs_the_scope_that_its_effect_calls_for(operations):
    assert len(operations) > 30
    for method, path, operation in operations:
        if path.startswith(("/v1/keys", "/v1/audit")):
            assert needed(operation) == "admin"
        elif path.endswith("/predict"):
            assert needed(operation) == "predict"
        elif method in ("PUT", "PATCH", "DELETE") or path in ("/v1/jobs", "/v1/corpora"):
            assert needed(operation) == ("read" if method == "GET" else "write")


@pytest.mark.parametrize("key", [None, "wrong", "sortal_wrong"])
def test_no_route_answers_a_stranger(server, operations, key):
    stranger = server.client(key)
    for method, path, _ in [*operations, ("GET", "/nowhere", None), ("PUT", "/healthz", None)]:
        reply = stranger.request(method, path)
        assert refused(reply, 401)["code"] == ("invalid_key" if key else "missing_key"), path
        assert reply.headers["www-authenticate"] == "Bearer"
    assert stranger.head("/v1/models").status_code == 401
    for path in (*OPEN, "/openapi.json", "/docs"):
        assert stranger.get(path).status_code == 200


@pytest.mark.parametrize("scope", GRANTS)
def test_a_key_opens_only_its_own_routes(server, api, operations, scope):
    caller = server.client(new_key(api, scope)["key"])
    for method, path, operation in operations:
        status = caller.request(method, path).status_code
        if needed(operation) in GRANTS[scope]:
            assert status in (200, 404, 415, 422), (method, path)
        else:
            assert status == 403, (method, path)


@pytest.mark.parametrize("path", ["/v1/corpora", "/v1/jobs", "/v1/models/absent/predict"])
def test_the_key_is_checked_before_the_body_is_read(server, path):
    wire = Wire(server, key=None).begin("POST", path, {"Transfer-Encoding": "chunked"})
    assert wire.reply()[0] == 401


def test_a_key_is_stored_hashed_and_stops_when_revoked(server, api):
    key = new_key(api, "read")
    secret = key.pop("key")
    ok(server.client(secret).get("/v1/models"))
    assert key in ok(api.get("/v1/keys"))["items"]
    with server.session() as session:
        assert secret not in repr(session.execute(select(ApiKey.__table__)).all())
    ok(api.delete(f"/v1/keys/{key['id']}"), 204)
    refused(server.client(secret).get("/v1/models"), 401)
    (listed,) = [item for item in ok(api.get("/v1/keys"))["items"] if item["id"] == key["id"]]
    assert listed["revoked_by"] == "SORTAL_API_KEY"


def test_changes_record_who_made_them(server, api):
    key = new_key(api, "write")
    writer = server.client(key["key"])
    corpus = upload(writer, TICKETS)
    model = f"/v1/models/{train(writer, corpus, **QUICK)['model']}"
    ok(writer.put(f"{model}/aliases/next", json={"version": 1}))
    refused(writer.delete(f"{model}/versions/1"), 409)
    ok(writer.delete(model), 204)
    ok(writer.delete(f"/v1/corpora/{corpus}", headers={"X-Request-Id": "last-one"}), 204)
    records = [r for r in ok(api.get("/v1/audit"))["items"] if key["id"] in r["actor"]]
    assert [(record["method"], record["path"]) for record in reversed(records)] == [
        ("POST", "/v1/corpora"),
        ("POST", "/v1/jobs"),
        ("PUT", f"{model}/aliases/next"),
        ("DELETE", model),
        ("DELETE", f"/v1/corpora/{corpus}"),
    ]
    assert records[0]["request_id"] == "last-one"
