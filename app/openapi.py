"""The API's description, and a page that shows it without reaching for the internet."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from app.gate.policy import Rule, policy, rules_of
from app.gate.routed import is_repeatable
from app.problems import MEDIA_TYPE, Problem

ASSETS = "/docs/static"
# What the page fills in. They exist once `sortal serve --example` has run.
PATH_EXAMPLES = {"model": "example", "corpus": "example", "version": "1", "alias": "production"}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Sent again with the same key within a day, the request happens only once.",
    "schema": {"type": "string"},
}


def install(app: FastAPI) -> None:
    @app.get("/docs", include_in_schema=False)
    @policy("open")
    async def page(request: Request) -> HTMLResponse:
        root = request.scope["root_path"]
        return get_swagger_ui_html(
            openapi_url=f"{root}{app.openapi_url}",
            title="Sortal API",
            swagger_js_url=f"{root}{ASSETS}/swagger-ui-bundle.js",
            swagger_css_url=f"{root}{ASSETS}/swagger-ui.css",
            swagger_favicon_url=f"{root}{ASSETS}/favicon-32x32.png",
            swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        )

    app.mount(ASSETS, policy("open")(StaticFiles(packages=[("fastapi_swagger", "resources")])))

    def describe() -> dict[str, Any]:
        if app.openapi_schema is None:
            _add_what_the_gate_does(app, FastAPI.openapi(app))
        return FastAPI.openapi(app)

    app.openapi = describe  # type: ignore[method-assign]


def _add_what_the_gate_does(app: FastAPI, description: dict[str, Any]) -> None:
    components = description["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    components["schemas"]["Problem"] = Problem.model_json_schema()
    for unused in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(unused, None)
    for rule in rules_of(app):
        if operation := description["paths"].get(rule.path, {}).get(rule.method.lower()):
            _complete(operation, rule)


def _complete(operation: dict[str, Any], rule: Rule) -> None:
    problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    operation["responses"].pop("422", None)
    operation["responses"] |= {
        "4XX": {"description": "The request is at fault.", "content": problem},
        "5XX": {"description": "The server cannot answer now.", "content": problem},
    }
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "path" and parameter["name"] in PATH_EXAMPLES:
            example = PATH_EXAMPLES[parameter["name"]]
            is_number = parameter["schema"].get("type") == "integer"
            parameter["example"] = int(example) if is_number else example
    if is_repeatable(rule):
        operation.setdefault("parameters", []).append(IDEMPOTENCY_KEY)
    if rule.policy.scope != "open":
        operation["security"] = [{"key": [rule.policy.scope]}]
        needs = f"Needs the scope `{rule.policy.scope}`."
        operation["description"] = f"{operation.get('description', '')}\n\n{needs}".strip()
