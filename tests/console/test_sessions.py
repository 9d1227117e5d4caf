"""Signing in: what a session may do, where it works and when it ends."""

import os
import pty
import subprocess
from datetime import timedelta

import httpx
import pytest
from sqlalchemy import update

from app import changes
from app.access.tables import Pass
from app.db import now
from tests.calls import eventually, new_key, ok, refused, unique
from tests.console.visitor import Visitor
from tests.server import KEY, Server

OWN = {"X-Sortal-Console": "1", "Sec-Fetch-Site": "same-origin"}


def signed_in(server, key=KEY):
    client = server.client(key=None)
    client.headers.update(OWN)
    ok(client.post("/session", json={"key": key}))
    return client


def test_the_link_printed_on_a_terminal_signs_in_once(tab, tmp_path):
    server, (screen, terminal) = Server(tmp_path, "--no-worker", api_key=None), pty.openpty()
    with server.log.open("w") as log:
        server.process = subprocess.Popen(
            server.command, env=server.environment, stdout=terminal, stderr=log
        )
    os.close(terminal)
    try:
        with os.fdopen(screen) as lines, Visitor(tab, server.url) as visitor:
            link = next(line.strip() for line in lines if "#sign-in=" in line)
            tab.goto(link)
            visitor.sees("No models yet")
            assert (tab.url, visitor.errors) == (f"{server.url}/#/", [])
            visitor.press("Sign out")
            visitor.sees("API key")
            tab.goto("about:blank")
            tab.goto(link)
            visitor.sees("This link has been used")
    finally:
        server.stop()
    assert (tmp_path / "data/api-key").read_text().strip() not in link
    assert link.partition("=")[2] not in server.log.read_text()


def test_a_session_works_at_once_on_another_replica(site, tmp_path):
    with Server(tmp_path, "--no-worker", data_dir=site.settings["data_dir"]) as other:
        client = site.client(None)
        host = {"Host": "sortal.example"}
        cookie = client.post("/session", json={"key": KEY}, headers=OWN | host).headers[
            "set-cookie"
        ]
        assert "Path=/tools/sortal;" in cookie
        ok(other.client(None).get("/v1/models", headers=host | {"Cookie": cookie.split(";")[0]}))


def test_the_cookie_is_guarded_and_is_not_the_key(server):
    headers = OWN | {"Origin": "https://sortal.example"}
    reply = server.client(None).post("/session", json={"key": KEY}, headers=headers)
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(reply.headers["set-cookie"].split("; "))
    assert KEY not in reply.headers["set-cookie"]
    (token,) = reply.cookies.values()
    refused(server.client(token).get("/v1/models"), 401)
    refused(server.client(None).post("/session", json={"link": token}, headers=OWN), 401)


def test_a_session_has_its_keys_scopes_and_name_and_ends_with_it(server, api):
    key = new_key(api, "read")
    client = signed_in(server, key["key"])
    assert ok(client.get("/session")) == {
        "name": f"{key['name']} ({key['id']})",
        "scopes": ["read"],
    }
    assert client.get("/v1/models").raise_for_status().headers["cache-control"] == "no-store"
    assert refused(client.delete("/v1/models/any"), 403)["code"] == "missing_scope"

    ((name, token),) = client.cookies.items()
    as_admin = {"Cookie": f"{name}={token.replace(key['id'], 'configured')}"}
    refused(server.client(None).get("/v1/keys", headers=as_admin), 401)

    ok(api.delete(f"/v1/keys/{key['id']}"), 204)
    assert refused(client.get("/v1/models"), 401)["code"] == "session_ended"
    assert ok(client.get("/session")) is None


def test_only_a_key_that_can_read_signs_in(server, api):
    client, predictor = server.client(None), new_key(api, "predict")["key"]
    for proof, status in [
        ({"key": "wrong"}, 401),
        ({}, 401),
        ({"link": "é.x"}, 401),
        ({"key": predictor}, 403),
    ]:
        refused(client.post("/session", json=proof, headers=OWN), status)
    refused(client.post("/session", content=rb'{"key": "\ud800"}', headers=OWN), 422)
    assert not client.cookies


@pytest.mark.parametrize(
    "headers", [{}, OWN | {"Sec-Fetch-Site": "same-site"}, OWN | {"Sec-Fetch-Site": "cross-site"}]
)
def test_another_site_cannot_use_the_cookie(server, headers):
    own, other = signed_in(server), server.client(None)
    other.cookies = own.cookies
    for method, path, body in [
        ("POST", "/v1/keys", {"name": unique(), "scopes": ["admin"]}),
        ("POST", "/session", {"key": KEY}),
        ("DELETE", "/session", None),
    ]:
        reply = other.request(method, path, json=body, headers=headers)
        assert refused(reply, 403)["code"] == "cross_site_request"
    assert "access-control-allow-origin" not in other.options("/v1/keys", headers=headers).headers
    ok(own.get("/v1/keys"))


def test_a_session_ends_on_signing_out_and_with_age(server):
    leaver, stayer, copy = signed_in(server), signed_in(server), server.client(None)
    copy.cookies = httpx.Cookies(leaver.cookies)
    ok(copy.get("/v1/models"))
    ok(leaver.delete("/session"), 204)
    assert refused(copy.get("/v1/models"), 401)["code"] == "session_ended"
    ok(stayer.get("/v1/models"))
    with server.session() as session:
        changes.announce(session)
        session.execute(update(Pass).values(expires_at=now() - timedelta(seconds=1)))
    eventually(lambda: stayer.get("/v1/models").status_code == 401)


def test_the_page_is_open_under_a_strict_policy_and_no_link_is_logged(server):
    for path in ("/", "/static/main.js"):
        policy = server.client(None).get(path).raise_for_status().headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    assert "sign-in=" not in server.log.read_text()
