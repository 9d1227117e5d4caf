"""`sortal models`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from app.cli import output
from app.cli.options import (
    LIMIT,
    PRODUCTION,
    Alias,
    AsJson,
    CorpusName,
    Limit,
    ModelName,
    Version,
    Yes,
    confirm,
)
from app.cli.output import counted, interval, percent, table, when
from app.cli.remote import connect
from app.cli.reports import metrics_report

if TYPE_CHECKING:
    from sortal_client.replies import Model

Compared = Annotated[str, Argument(help="A version's number, or an alias.")]

commands = typer.Typer(help="List, assess, compare and delete models and their versions.")


@commands.command("list")
def list_models(limit: Limit = LIMIT, as_json: AsJson = False) -> None:
    """List the models, each with its production version."""
    output.listing(
        connect().models(limit=limit),
        as_json,
        {
            "model": lambda model: model["name"],
            "production": lambda model: str(model["production"]["version"]),
            "latest": lambda model: str(model["latest_version"]),
            "algorithm": lambda model: model["production"]["algorithm"],
            "accuracy": lambda model: percent(model["production"]["scores"]["accuracy"]),
            "changed": lambda model: when(model["updated_at"]),
        },
        if_empty="There are no models. `sortal train FILE` makes one.",
    )


@commands.command()
def show(model: ModelName, as_json: AsJson = False) -> None:
    """Show a model's versions and aliases."""
    output.answer(connect().model(model), as_json, _versions)


@commands.command()
def metrics(model: ModelName, version: Version = PRODUCTION, as_json: AsJson = False) -> None:
    """Show how a version did in validation, class by class."""
    output.answer(connect().metrics(model, version), as_json, metrics_report)


@commands.command()
def evaluate(
    model: ModelName, corpus: CorpusName, version: Version = PRODUCTION, as_json: AsJson = False
) -> None:
    """Show how a version does on another corpus."""
    evaluation = connect().evaluate(model, corpus, version)
    output.answer(evaluation, as_json, metrics_report)
    output.warn(evaluation["warnings"])


@commands.command()
def compare(
    model: ModelName,
    first: Compared,
    second: Compared,
    corpus: Annotated[str | None, Option(help="By default, their shared held-out rows.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare two versions on the same rows."""
    output.answer(connect().compare(model, first, second, corpus=corpus), as_json, _comparison)


@commands.command()
def history(
    model: ModelName, alias: Alias = PRODUCTION, limit: Limit = LIMIT, as_json: AsJson = False
) -> None:
    """Show who moved an alias, and when."""
    output.listing(
        connect().history(model, alias=alias, limit=limit),
        as_json,
        {
            "when": lambda move: when(move["at"]),
            "action": lambda move: move["action"],
            "from": lambda move: move["previous_version"],
            "to": lambda move: move["version"],
            "by": lambda move: move["actor"],
        },
        if_empty="It has never moved.",
    )


@commands.command()
def unalias(
    model: ModelName,
    alias: Annotated[str, Argument(help="Any but production.")],
    as_json: AsJson = False,
) -> None:
    """Remove an alias. Its version stays."""
    connect().delete_alias(model, alias)
    output.answer(None, as_json, lambda _: [f"Removed the alias {alias} of {model}."])


@commands.command()
def delete(
    model: ModelName,
    version: Annotated[int | None, Option("--version", "-v", help="Only this version.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete a model, or one of its versions."""
    subject = f"{'every version' if version is None else f'version {version}'} of {model!r}"
    confirm(f"delete {subject}", yes)
    if version is None:
        connect().delete_model(model)
    else:
        connect().delete_version(model, version)
    output.answer(None, as_json, lambda _: [f"Deleted {subject}."])


def _versions(model: "Model") -> list[str]:
    return table(
        ["version", "algorithm", "accuracy", "log loss", "corpus", "trained", "aliases"],
        (
            [
                str(each["version"]),
                each["algorithm"],
                percent(each["scores"]["accuracy"]),
                each["scores"]["log_loss"],
                each["corpus"] and f"{each['corpus']} v{each['corpus_version']}",
                when(each["created_at"]),
                ", ".join(name for name, to in model["aliases"].items() if to == each["version"]),
            ]
            for each in model["versions"]
        ),
    )


def _comparison(comparison: dict[str, Any]) -> Iterator[str]:
    yield from table(
        ["version", "accuracy", "macro F1", "log loss"],
        (
            [str(each["version"]), percent(each["accuracy"]), each["macro_f1"], each["log_loss"]]
            for each in comparison["versions"]
        ),
    )
    better, rows = comparison["better"], counted(comparison["rows"], "row")
    first, second = (each["version"] for each in comparison["versions"])
    difference = comparison["difference"]
    gaps = [
        ("accuracy", difference["accuracy"], "+.1%"),
        ("log loss", difference["log_loss"], "+.3f"),
    ]
    yield ""
    yield from table(
        [f"version {second} minus {first}", "difference", "95% interval"],
        (
            [name, format(gap["estimate"], form), interval(gap["interval"], form)]
            for name, gap, form in gaps
        ),
    )
    yield ""
    yield f"On {rows}, {f'version {better} is' if better else 'neither is'} clearly better."
