"""`sortal keys`."""

from typing import Annotated

import typer
from typer import Argument, Option

from app.cli import output
from app.cli.options import LIMIT, AsJson, Limit
from app.cli.remote import connect

commands = typer.Typer(help="List, make and revoke API keys.")


@commands.command("list")
def list_keys(limit: Limit = LIMIT, as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    output.listing(
        connect().keys(limit=limit),
        as_json,
        {
            "id": lambda key: key["id"],
            "name": lambda key: key["name"],
            "scopes": lambda key: ",".join(key["scopes"]),
            "made": lambda key: output.when(key["created_at"]),
            "revoked": lambda key: output.when(key["revoked_at"]),
        },
        if_empty="There are no stored keys. `sortal keys create NAME` makes one.",
    )


@commands.command()
def create(
    name: Annotated[str, Argument(help="Who or what will use it.")],
    scope: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="predict (the default), read, write or admin. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    key = connect().create_key(name, scope or ["predict"])
    output.note(f"Key {key['id']} has the scopes {', '.join(key['scopes'])}. It is shown only now.")
    output.answer(key, as_json, lambda _: [key["key"]])


@commands.command()
def revoke(
    key_id: Annotated[str, Argument(metavar="ID", help="As `sortal keys list` shows it.")],
    as_json: AsJson = False,
) -> None:
    """Stop a key from working."""
    connect().revoke_key(key_id)
    output.answer(None, as_json, lambda _: [f"Revoked the key {key_id}."])
