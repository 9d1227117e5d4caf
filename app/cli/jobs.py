"""`sortal jobs`."""

from typing import Annotated

import typer
from typer import Argument, Option

from app.cli import output
from app.cli.options import LIMIT, AsJson, Limit
from app.cli.remote import connect, follow
from app.cli.reports import job_report

JobId = Annotated[str, Argument(metavar="ID", help="As `sortal jobs list` shows it.")]

commands = typer.Typer(help="List, follow and cancel jobs.")


@commands.command("list")
def list_jobs(
    status: Annotated[
        str | None, Option(help="queued, running, succeeded, failed or cancelled.")
    ] = None,
    model: Annotated[str | None, Option(help="Only this model's.")] = None,
    limit: Limit = LIMIT,
    as_json: AsJson = False,
) -> None:
    """List the jobs, newest first."""
    output.listing(
        connect().jobs(status=status, model=model, limit=limit),
        as_json,
        {
            "id": lambda job: job["id"],
            "kind": lambda job: job["kind"],
            "model": lambda job: job["model"],
            "version": lambda job: job["version"] and str(job["version"]),
            "status": lambda job: job["status"],
            "done": lambda job: f"{job['progress']:.0%}",
            "submitted": lambda job: output.when(job["created_at"]),
        },
        if_empty="There are no such jobs.",
    )


@commands.command()
def show(job_id: JobId, as_json: AsJson = False) -> None:
    """Show how far a job is, or how it ended."""
    job = connect().job(job_id)
    output.answer(job, as_json, job_report)
    output.warn(job["warnings"])


@commands.command()
def wait(job_id: JobId, as_json: AsJson = False) -> None:
    """Follow a job to its end, and fail if it does."""
    output.answer(follow(connect().job(job_id), is_own=False), as_json, job_report)


@commands.command()
def cancel(job_id: JobId, as_json: AsJson = False) -> None:
    """Stop a queued or running job."""
    output.answer(connect().cancel(job_id), as_json, job_report)


@commands.command()
def delete(job_id: JobId, as_json: AsJson = False) -> None:
    """Forget an ended job. The version that it made stays."""
    connect().delete_job(job_id)
    output.answer(None, as_json, lambda _: [f"Deleted the job {job_id}."])
