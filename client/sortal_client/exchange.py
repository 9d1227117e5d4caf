"""One call's life, for both clients: its request, its reply, and whether to try again."""

import json
import random
from typing import Any

import httpx

from sortal_client.errors import APIError, NotFound, Unreachable
from sortal_client.inputs import plain
from sortal_client.steps import Call

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30
PASSING_STATUSES = {408, 429, 502, 503, 504}
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class Exchange:
    def __init__(self, http: httpx.Client | httpx.AsyncClient, call: Call, retries: int) -> None:
        self._http, self._call, self._retries = http, call, retries
        self._failures = 0

    def request(self) -> httpx.Request:
        call, limits = self._call, self._http.timeout.as_dict()
        if limits["read"] is not None:
            limits["read"] = None if call.slow else limits["read"] + call.extra_seconds
        headers, content = {}, None
        if call.method != "GET":
            headers["Idempotency-Key"] = call.idempotency_key
        if call.json is not None:
            headers["Content-Type"] = "application/json"
            content = json.dumps(call.json, separators=(",", ":"), default=plain)
        if call.download_to:
            call.download_to.seek(0)
            call.download_to.truncate()
        return self._http.build_request(
            call.method,
            call.path,
            params=call.query or None,
            headers=headers,
            content=content,
            data=call.form,
            files={"file": ("upload", call.file)} if call.file else None,
            timeout=httpx.Timeout(**limits),
        )

    def result(self, response: httpx.Response) -> Any:
        response.raise_for_status()
        if self._call.download_to or response.status_code == 204:
            return None
        try:
            return response.json()
        except ValueError:
            raise self._refusal(response) from None

    def pause_after(self, failure: httpx.HTTPError) -> float:
        """The seconds to wait before trying again. If there is to be no more trying, it raises."""
        pause = FIRST_PAUSE_SECONDS * 2.0**self._failures * random.uniform(0.5, 1)
        error: Exception
        if isinstance(failure, httpx.HTTPStatusError):
            error = self._refusal(failure.response)
            may_retry = self._call.repeatable and error.status in PASSING_STATUSES
            asked = failure.response.headers.get("Retry-After", "")
            pause += int(asked) if asked.isdecimal() else 0
        else:
            error = self._silence(failure)
            may_retry = self._call.repeatable or isinstance(failure, NEVER_SENT)
        self._failures += 1
        if not may_retry or self._failures > self._retries:
            raise error from (failure if isinstance(error, Unreachable) else None)
        return min(pause, LONGEST_PAUSE_SECONDS)

    @property
    def _address(self) -> str:
        return str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")

    def _refusal(self, response: httpx.Response) -> APIError:
        status, request_id = response.status_code, response.headers.get("X-Request-Id")
        try:
            problem = response.json()
            detail, code = problem["detail"], problem["code"]
        except (ValueError, LookupError, TypeError):
            detail = (
                f"{self._address} answered {status} {response.reason_phrase}, but not as Sortal "
                "does. Check SORTAL_URL, and any proxy in between."
            )
            return APIError(detail, status, "unexpected_reply", request_id)
        kind = NotFound if status == 404 else APIError
        return kind(detail, status, code, request_id, problem.get("choices", ()))

    def _silence(self, failure: httpx.HTTPError) -> Unreachable:
        cause = str(failure).rstrip(".") or type(failure).__name__
        if isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout):
            return Unreachable(
                f"No Sortal server answers at {self._address} ({cause}). Start one with "
                "`sortal serve`, or set SORTAL_URL to its address."
            )
        return Unreachable(
            f"No whole reply came from {self._address} ({cause}), so the request may or may not "
            "have taken effect. Look at the server's log, or allow a longer time-out."
        )
