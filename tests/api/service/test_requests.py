import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import Invalid
from app.gate.bodies import parse_json
from tests.calls import ok, refused
from tests.wire import Wire


def test_a_wrong_path_or_method_gets_a_problem_document(api):
    assert "/docs" in refused(api.get("/v1/modles"), 404)["detail"]
    reply = api.put("/v1/jobs")
    assert refused(reply, 405)["code"] == "method_not_allowed"
    assert reply.headers["allow"] == "GET, POST"


@pytest.mark.parametrize(
    "path", ["/v1/jobs/a%00b", "/v1/models/a%00b", "/v1/models/a/versions/1%00"]
)
def test_a_value_that_no_database_takes_is_refused(api, path):
    refused(api.get(path))


def test_json_is_taken_as_curl_and_windows_send_it(api):
    body = b"\xef\xbb\xbf" + b'{"name": "plain", "scopes": ["read"]}'
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    assert ok(api.post("/v1/keys", content=body, headers=as_curl), 201)["name"] == "plain"


@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/models/absent/predict"])
def test_a_body_announced_as_too_large_is_refused_unread(server, path):
    status, problem = Wire(server).begin("POST", path, {"Content-Length": str(10**9)}).reply()
    assert status == 413
    assert "SORTAL_MAX_BODY_BYTES" in problem["detail"]


def test_every_reply_carries_a_request_id(api, trained):
    path = f"/v1/models/{trained['model']}/predict"
    replies = [api.post(path, json={"inputs": ["a"]}), api.post(path), api.get("/v1/models")]
    assert len({reply.headers["x-request-id"] for reply in replies}) == 3
    for own, is_kept in [("trace-1", True), ("two words", False)]:
        echoed = api.get("/healthz", headers={"X-Request-Id": own}).headers["x-request-id"]
        assert (echoed == own) == is_kept


def test_the_api_page_needs_nothing_from_elsewhere(server):
    visitor = server.client(key=None)
    links = re.findall(r'(?:href|src)="([^"]+)"', visitor.get("/docs").text)
    assert len(links) == 3
    for link in links:
        assert link.startswith("/docs/")
        assert visitor.get(link).status_code == 200


def depth(value):
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(depth, inner), default=0) if isinstance(value, dict | list) else 0


TRICKY = st.text('[]{}"\\a')


@given(st.recursive(TRICKY, lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner)))
def test_nesting_is_measured_outside_strings(value):
    body = json.dumps([value]).encode()
    assert parse_json(body, depth([value])) == [value]
    with pytest.raises(Invalid, match="nested"):
        parse_json(body, depth(value))
