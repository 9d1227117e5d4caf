"""The console's one page, and the files that it loads."""

from pathlib import Path
from string import Template

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.responses import Response
from starlette.types import Scope

from app.console import sessions
from app.gate.policy import policy

FOLDER = Path(__file__).parent
HEADERS = {
    # Trusted types make the browser refuse any string that a script would turn into markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # or an upgrade would mix old modules with new ones
}


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def install(app: FastAPI) -> None:
    template = Template((FOLDER / "index.html").read_text(encoding="utf-8"))

    @app.get("/", include_in_schema=False)
    @policy("open")
    async def page(request: Request) -> HTMLResponse:
        return HTMLResponse(template.substitute(root=request.scope["root_path"]), headers=HEADERS)

    app.include_router(sessions.router)
    app.mount("/static", policy("open")(Assets(directory=FOLDER / "static")))
