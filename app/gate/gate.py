"""The outermost ASGI layer. It decides whether a request may go on before its body is read."""

import itertools
import logging
import re
import secrets
from collections import defaultdict
from time import perf_counter

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from app import logs
from app.access.keyring import Keyring
from app.changes import Watcher
from app.errors import Forbidden, NotFound, overloaded
from app.gate.bodies import Bodies, unless_hung_up
from app.gate.policy import Rule, rules_of
from app.gate.routed import Routed
from app.monitoring.metrics import REQUEST_SECONDS, REQUESTS
from app.problems import reply_to
from app.settings import Settings

CALLERS_ID = re.compile(rb"[\w.:-]{1,100}")
LARGE_BODY = 1 << 16  # a smaller prediction is over too soon to be worth stopping

log = logging.getLogger(__name__)


class Gate:
    def __init__(self, app: FastAPI) -> None:
        self.app = app
        self._state = app.state
        self._settings: Settings = app.state.settings
        self._watcher: Watcher = app.state.watcher
        self._keyring: Keyring = app.state.keyring
        self._bodies: Bodies = app.state.bodies
        self._routed = Routed(app)
        self._prefix = self._settings.root_path.rstrip("/")
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in sorted(rules_of(app), key=lambda rule: rule.policy.shortcut is None):
            self._rules[rule.method].append(rule)
        self._rules["HEAD"] = self._rules["GET"]
        self._ids = map(f"{secrets.token_hex(6)}-%x".encode().__mod__, itertools.count())
        self._open_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, headers = perf_counter(), dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not CALLERS_ID.fullmatch(request_id):
            request_id = next(self._ids)
        logs.request_id.set(request_id.decode())
        rule, parameters = self._match(scope)
        status = 0

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
                # Shared caches leave alone what was asked for with a key, but not with a cookie.
                if "user" in scope and b"authorization" not in headers:
                    message["headers"].append((b"cache-control", b"no-store"))
            await send(message)

        self._open_requests += 1
        try:
            if rule is None or rule.policy.scope != "open":
                rule = await self._admit(scope, headers, rule)
            if rule.policy.shortcut is None:
                await self._routed(rule, scope, headers, receive, send_noting_status)
            else:
                body = await self._bodies.read(receive, int(headers.get(b"content-length", 0)))
                try:
                    work = rule.policy.shortcut(self._state, parameters, body, headers)
                    reply = await (
                        unless_hung_up(work, receive) if len(body) > LARGE_BODY else work
                    )
                    reply.raw_headers.append((b"x-request-id", request_id))
                    status = reply.status_code
                    await reply(scope, receive, send)
                finally:
                    self._bodies.release(body)
        except Exception as error:
            if not status:  # otherwise FastAPI's handler has explained it already
                await reply_to(error, scope)(scope, receive, send_noting_status)
        finally:
            self._open_requests -= 1
            self._note(scope, rule, status, perf_counter() - started)

    def _match(self, scope: Scope) -> tuple[Rule | None, dict[str, str]]:
        path = scope["path"]
        if self._prefix:  # a proxy may have stripped it, or not
            if f"{path}/".startswith(self._prefix + "/"):
                path = path.removeprefix(self._prefix) or "/"
            scope["root_path"], scope["path"] = self._prefix, self._prefix + path
        for rule in self._rules.get(scope["method"], ()):
            if found := rule.pattern.match(path):
                return rule, found.groupdict()
        return None, {}

    async def _admit(self, scope: Scope, headers: dict[bytes, bytes], rule: Rule | None) -> Rule:
        if self._open_requests > self._settings.max_open_requests:
            raise overloaded("as many requests as SORTAL_MAX_OPEN_REQUESTS allows")
        if self._watcher.behind:
            await self._watcher.wait_for(self._watcher.behind)
        scope["user"] = caller = await self._keyring.identify(
            scope["method"], headers, self._watcher
        )
        if rule is None:
            raise self._no_route(scope["path"].removeprefix(self._prefix))
        if rule.policy.scope not in caller.scopes:
            raise Forbidden(
                "missing_scope",
                f"This request needs the scope {rule.policy.scope}, and the key has "
                f"{', '.join(sorted(caller.scopes))}. Ask an admin for another key.",
            )
        return rule

    def _no_route(self, path: str) -> Exception:
        rules = itertools.chain(*self._rules.values())
        if allowed := ", ".join(sorted({r.method for r in rules if r.pattern.match(path)})):
            return HTTPException(405, f"This path takes {allowed}.", {"Allow": allowed})
        return NotFound("not_found", f"There is no such path. {self._prefix}/docs lists them.")

    def _note(self, scope: Scope, rule: Rule | None, status: int, seconds: float) -> None:
        """Only a route's template is recorded: a path or a query could hold anything."""
        method, route = (rule.method, rule.path) if rule else ("other", "other")
        REQUESTS.values[method, route, status] += 1
        REQUEST_SECONDS.observe((method, route), seconds)
        # Probes, and predictions that succeed, are too many to log.
        if rule and (rule.policy.scope == "open" or (rule.policy.shortcut and status < 400)):
            return
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1e3, 1)}
        fields["actor"] = getattr(scope.get("user"), "name", None)
        log.log(logging.ERROR if status >= 500 else logging.INFO, "Request", extra=fields)
