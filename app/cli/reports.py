"""Corpora, jobs and metrics in words, for the commands that share them."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from app.cli.output import counted, interval, percent, table

if TYPE_CHECKING:
    from sortal_client.replies import Corpus, Job, Model

SHORT_REPORT_CLASSES = 10
METHODS = {"cv": "cross-validated", "holdout": "on held-out rows", "oob": "out of bag"}


def corpus_line(corpus: "Corpus") -> str:
    unlabelled = corpus["unlabelled_rows"]
    return (
        f"Corpus {corpus['name']}, version {corpus['version']}: {counted(corpus['rows'], 'row')} "
        f"in {counted(len(corpus['classes']), 'class', 'classes')} of the column "
        f"{corpus['label_column']!r}{f', and {unlabelled:,} unlabelled' * bool(unlabelled)}."
    )


def metrics_report(metrics: Mapping[str, Any], *, is_short: bool = False) -> Iterator[str]:
    if metrics["accuracy"] is None:
        yield f"Not validated. Accuracy on its own rows: {percent(metrics['training_accuracy'])}."
        yield from _embeddings(metrics.get("embeddings"))
        return
    accuracy = percent(metrics["accuracy"])
    if method := METHODS.get(metrics.get("method", "")):
        accuracy += f" {method}"
    if ends := metrics["intervals"]["accuracy"]:
        accuracy += f" (95% interval {interval(ends)})"
    yield f"Accuracy  {accuracy}"
    if (unseen := metrics.get("unseen")) and metrics["trained_rows"]:
        new = counted(unseen["rows"], "row")
        yield f"Unseen    {percent(unseen['accuracy'])} on the {new} that it was not trained on"
    if baseline := metrics.get("baseline_accuracy"):
        yield f"Baseline  {percent(baseline)} by always answering the commonest class"
    yield f"Macro F1  {metrics['macro_f1']:.3f}"
    if metrics["kappa"] is not None:
        yield f"Kappa     {metrics['kappa']:.3f}"
    yield f"Log loss  {metrics['log_loss']:.3f}"
    yield from _embeddings(metrics.get("embeddings"))
    yield ""
    classes = list(metrics["per_class"].items())
    if is_short and len(classes) > SHORT_REPORT_CLASSES:
        yield f"The weakest {SHORT_REPORT_CLASSES} of {len(classes):,} classes:"
        classes = sorted(classes, key=lambda each: each[1]["f1"] or 0)[:SHORT_REPORT_CLASSES]
    yield from table(
        ["class", "rows", "precision", "recall", "F1"],
        (
            [name, of["support"], percent(of["precision"]), percent(of["recall"]), of["f1"]]
            for name, of in classes
        ),
    )


def _embeddings(figures: Mapping[str, Any] | None) -> Iterator[str]:
    if not figures:
        return
    yield ""
    yield f"Embeddings from {figures['encoder']}{' were left out' * (not figures['used'])}:"
    sides = ("without", "with")
    rows = [["ms a prediction", *(f"{figures[f'milliseconds_{side}']:.2f}" for side in sides)]]
    if figures["with"]:
        rows[:0] = [
            ["accuracy", *(percent(figures[side]["accuracy"]) for side in sides)],
            ["log loss", *(f"{figures[side]['log_loss']:.3f}" for side in sides)],
        ]
    yield from table(["", *sides], rows)
    if share := figures["truncated_share"]:
        yield f"The encoder reads only the start of {percent(share)} of the texts."


def job_report(job: "Job") -> Iterator[str]:
    subject = f"model {job['model']}" + f", version {job['version']}" * bool(job["version"])
    state: str = job["status"]
    if state == "running":
        state += f", {job['progress']:.0%}, {job['stage']}"
    yield f"Job {job['id']} ({job['kind']} {subject}): {state}."
    if job["error"]:
        yield job["error"]
    if (accuracy := job["result"].get("scores", {}).get("accuracy")) is not None:
        yield f"Accuracy {percent(accuracy)}."
    if job["kind"] == "score" and job["result"]:
        yield from shares_report(job)
    if not job["finished_at"]:
        yield f"To follow it: sortal jobs wait {job['id']}"


def shares_report(job: "Job") -> Iterator[str]:
    """A scoring job's class shares: in all, and then in each group."""
    result = job["result"]
    parts = {"All rows": result} | {
        f"{job['spec']['group_column']} = {group['group'] or '(missing)'}": group
        for group in result["groups"] or ()
    }
    for title, part in parts.items():
        yield ""
        yield f"{title}:"
        shares = part["shares"]
        yield from table(
            ["class", "predicted", *["corrected share", "95% interval"] * bool(shares)],
            (
                [name, rows, percent(shares[name]["share"]), interval(shares[name]["interval"])]
                if shares
                else [name, rows]
                for name, rows in part["predicted"].items()
            ),
        )


def accuracy_beside(model: "Model", version: int | None, other: int | None) -> Iterator[str]:
    """So that a much worse version does not go into use unnoticed."""
    scores = {each["version"]: each["scores"]["accuracy"] for each in model["versions"]}
    if version in scores and other in scores and version != other:
        one, two = (
            percent(scores[n]) if scores[n] is not None else "none" for n in (version, other)
        )
        yield f"Validated accuracy: {one} for version {version}, {two} for version {other}."
