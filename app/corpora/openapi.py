"""The upload routes read their own bodies, so their description is put together here."""

from typing import Any

from pydantic import BaseModel

from app.corpora.schemas import ColumnOptions, ReadOptions

TICKETS = {
    "billing": [
        "I was charged twice for my order",
        "Why is my invoice higher this month?",
        "Please refund the extra charge on my card",
        "My card was charged but I have no invoice",
        "Can I get a refund for this payment?",
        "The payment on my invoice is wrong",
    ],
    "delivery": [
        "Where is my parcel?",
        "The parcel has not arrived yet",
        "My delivery is three days late",
        "The courier left my parcel at the wrong address",
        "Can I change the delivery address?",
        "Tracking says the courier arrived, but there was no delivery",
    ],
}


def upload_body(*, named: type[BaseModel] | None = None) -> dict[str, Any]:
    """`openapi_extra` for a route that takes a form or JSON, with `named`'s fields as well."""
    own = named.model_json_schema()["properties"] if named else {}

    def schema(field: str, shape: dict[str, Any], options: type[BaseModel]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": [*own, field],
            "properties": own | {field: shape} | options.model_json_schema()["properties"],
            "additionalProperties": False,
        }

    file = {"type": "string", "format": "binary", "description": "In any supported format."}
    form = schema("file", file, ReadOptions)
    for name, shape in form["properties"].items():
        # Swagger UI would otherwise fill each field with a made-up value, and send it.
        if name != "file":
            shape = shape | {"example": {"name": "reviews", "dry_run": False}.get(name, "")}
            form["properties"][name] = shape
    documents = {
        "type": "array",
        "minItems": 1,
        "items": {"type": "object"},
        "description": "An object for each row, with its label.",
    }
    example = dict.fromkeys(own, "tickets") | {
        "documents": [
            {"text": text, "label": label} for label in TICKETS for text in TICKETS[label]
        ]
    }
    content = {
        "application/json": {
            "schema": schema("documents", documents, ColumnOptions),
            "example": example,
        },
        "multipart/form-data": {
            "schema": form,
            "encoding": {"kinds": {"contentType": "application/json"}},
        },
    }
    return {"requestBody": {"required": True, "content": content}}
