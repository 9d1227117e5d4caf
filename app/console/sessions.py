"""Signing a browser in and out. These routes serve the sign-in page, and are not in the API."""

from typing import Annotated, Any

from anyio.from_thread import run as run_on_loop
from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field

from app.access import cookies, passes
from app.access.keyring import Caller
from app.dependencies import AppDatabase
from app.errors import Forbidden, Unauthorized
from app.gate.policy import policy
from app.schemas import RequestBody

router = APIRouter(prefix="/session", include_in_schema=False)

Secret = Annotated[str, Field(max_length=4096)]


class Proof(RequestBody):
    key: Secret = ""
    link: Secret = ""


async def _own_headers(request: Request) -> cookies.Headers:
    headers = dict(request.scope["headers"])
    cookies.refuse_other_sites(request.method, headers)
    return headers


OwnHeaders = Annotated[cookies.Headers, Depends(_own_headers)]


@router.get("")
@policy("open")
async def read_session(request: Request, response: Response, headers: OwnHeaders) -> Any:
    """Who is signed in, or null."""
    response.headers["Cache-Control"] = "no-store"
    state, token = request.app.state, cookies.token_in(headers)
    caller = token and await state.keyring.in_session(token, state.watcher)
    return _shown(caller) if caller else None


@router.post("")
@policy("open")
def sign_in(
    proof: Proof, request: Request, response: Response, headers: OwnHeaders, database: AppDatabase
) -> Any:
    keyring, watcher, link = (
        request.app.state.keyring,
        request.app.state.watcher,
        proof.link.encode(),
    )
    if link:
        caller = keyring.named_in(link)
    else:
        caller = run_on_loop(keyring.holder, proof.key.strip().encode(), watcher)
    if caller is None:
        raise _spent_link()
    if "read" not in caller.scopes:
        raise Forbidden(
            "missing_scope",
            "The console needs a key with the scope read, write or admin. Ask an admin for one.",
        )
    with database.write() as session:
        if link and not passes.spend(session, "link", token=link, key_sha256=caller.key_sha256):
            raise _spent_link()
        token = passes.issue(session, "session", key_id=caller.key_id, key_sha256=caller.key_sha256)
    seconds = int(passes.LIFETIMES["session"].total_seconds())
    attributes = cookies.attributes(headers, request.scope["root_path"])
    response.set_cookie(value=token, max_age=seconds, **attributes)
    return _shown(caller)


@router.delete("", status_code=204)
@policy("open")
def sign_out(
    request: Request, response: Response, headers: OwnHeaders, database: AppDatabase
) -> None:
    state, token = request.app.state, cookies.token_in(headers)
    if token and (caller := run_on_loop(state.keyring.in_session, token, state.watcher)):
        with database.write() as session:
            passes.spend(session, "session", token=token, key_sha256=caller.key_sha256)
    response.delete_cookie(**cookies.attributes(headers, request.scope["root_path"]))


def _shown(caller: Caller) -> dict[str, Any]:
    return {"name": caller.name, "scopes": sorted(caller.scopes)}


def _spent_link() -> Unauthorized:
    return Unauthorized(
        "invalid_link", "This link has been used or is too old. Sign in with a key instead."
    )
