"""Operations that start jobs, and wait for them."""

import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from sortal_client.corpora import Reading
from sortal_client.errors import JobFailed, StillRunning
from sortal_client.files import File, Location, download, send_file
from sortal_client.replies import Job, Json, Page
from sortal_client.steps import Steps, delete, get, given, pages, path, reference, send

LONG_POLL_SECONDS = 30
PROGRESS_POLL_SECONDS = 0.25
RESULT_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}


class TrainingSettings(TypedDict, total=False):
    corpus_version: int
    algorithm: Literal["auto", "naive_bayes", "tree", "forest", "logistic", "boosting"]
    columns: list[str]
    params: Mapping[str, Any]
    text: Mapping[str, Any]
    validation: Mapping[str, Any]
    calibration: Literal["auto", "none"]
    class_weight: Literal["balanced"] | Mapping[str, float]


class ScoringOptions(TypedDict, total=False):
    version: int | str
    columns: list[str]
    probabilities: bool
    min_confidence: float
    group_column: str
    random_sample: bool


class FileScoring(Reading, ScoringOptions):
    pass


class CorpusScoring(ScoringOptions, total=False):
    corpus_version: int
    rows: Literal["unlabelled", "all"]


def train(
    corpus: str,
    model: str | None = None,
    *,
    wait: bool = True,
    **settings: Unpack[TrainingSettings],
) -> Steps[Job]:
    """Train a new version of a model, which is by default named after the corpus."""
    body = given(corpus=corpus, model=model or corpus, **settings)
    return _started(send("POST", path("jobs"), json=body), wait)


def encoders() -> Steps[Json]:
    """The pretrained encoders that `text={"embeddings": ...}` may name, the default first."""
    return get("encoders")


def retrain(
    model: str,
    *,
    promote: bool = False,
    min_rows: int | None = None,
    corpus: str | None = None,
    wait: bool = True,
) -> Steps[Job]:
    """Train as production was trained, on the newest rows. `promote` applies if that is better."""
    body = given(promote=promote, min_rows=min_rows, corpus=corpus)
    return _started(send("POST", path("models", model, "retrain"), json=body), wait)


def score(
    model: str, file: File, *, wait: bool = True, **options: Unpack[FileScoring]
) -> Steps[Job]:
    """Score a file on the server. `download_scores` fetches the rows."""
    return _started(send_file("POST", path("models", model, "score"), file, options), wait)


def score_corpus(
    model: str, corpus: str, *, wait: bool = True, **options: Unpack[CorpusScoring]
) -> Steps[Job]:
    """Score a corpus's unlabelled rows, or with `rows="all"` every one."""
    body = given(corpus=corpus, **options)
    body |= given(version=reference(options.get("version")))
    return _started(send("POST", path("models", model, "score"), json=body), wait)


def download_scores(
    job: Job | str, target: Location, *, format: Literal["csv", "jsonl", "parquet"] | None = None
) -> Steps[Path]:
    """Write a scoring job's rows to a file, by default in the format that its name suggests."""
    chosen = format or RESULT_FORMATS.get(Path(target).suffix.lower(), "csv")
    return download(path("jobs", _id(job), "result"), target, {"format": chosen})


def wait(
    job: Job | str,
    *,
    timeout: float = math.inf,
    on_progress: Callable[[Job], object] | None = None,
) -> Steps[Job]:
    """Return the job once it has succeeded, or raise JobFailed or StillRunning."""
    deadline = time.monotonic() + timeout
    poll = PROGRESS_POLL_SECONDS if on_progress else LONG_POLL_SECONDS
    while True:
        seconds = round(max(min(poll, deadline - time.monotonic()), 0), 3)
        latest: Job = yield from send(
            "GET", path("jobs", _id(job)), query={"wait": seconds}, extra_seconds=seconds
        )
        if on_progress:
            on_progress(latest)
        name = f"Job {latest['id']}"
        match latest["status"]:
            case "succeeded":
                return latest
            case "failed":
                raise JobFailed(f"{name} failed: {latest['error']}", latest)
            case "cancelled":
                raise JobFailed(f"{name} was cancelled.", latest)
            case status if time.monotonic() >= deadline:
                advice = "Wait for it again, or cancel it."
                raise StillRunning(
                    f"{name} is still {status} after {timeout:g} s. {advice}", latest
                )


def jobs(
    *,
    status: str | None = None,
    model: str | None = None,
    corpus: str | None = None,
    limit: int | None = None,
) -> Steps[Page[Job]]:
    """Jobs, newest first."""
    return pages("jobs", status=status, model=model, corpus=corpus, limit=limit)


def job(job: Job | str) -> Steps[Job]:
    """A job as it stands now."""
    return get("jobs", _id(job))


def cancel(job: Job | str) -> Steps[Job]:
    """Stop a queued or running job. No version appears."""
    return send("POST", path("jobs", _id(job), "cancel"))


def delete_job(job: Job | str) -> Steps[None]:
    """Forget an ended job. The version that it made stays."""
    return delete("jobs", _id(job))


def _started(submitting: Steps[Job], should_wait: bool) -> Steps[Job]:
    submitted = yield from submitting
    return (yield from wait(submitted)) if should_wait else submitted


def _id(job: Job | str) -> str:
    return job if isinstance(job, str) else job["id"]
