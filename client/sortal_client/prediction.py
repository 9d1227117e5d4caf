"""Operations that send inputs, in as many requests as the server's limits need."""

import re
from collections.abc import Iterable
from typing import Any

from sortal_client.errors import APIError, InvalidArgument
from sortal_client.inputs import Inputs, listed
from sortal_client.replies import Json, Predictions, Receipt
from sortal_client.steps import Steps, given, path, reference, send

BATCH_SIZE = 2000
SECONDS_AN_INPUT = 0.1  # added to the time-out: a model with embeddings may take nearly that
_POSITION = re.compile(r"^(inputs|labels|ids)([\[.])(\d+)")


def predict(
    model: str,
    inputs: Inputs,
    *,
    version: int | str | None = None,
    top_k: int | None = None,
    ids: Iterable[str | int] | None = None,
    min_confidence: float | None = None,
    coverage: float | None = None,
    explain: bool = False,
    batch_size: int = BATCH_SIZE,
) -> Steps[Predictions]:
    """Posteriors for a document, a row, a list of either or a data frame, in the inputs' order."""
    options = given(
        version=reference(version),
        top_k=top_k,
        min_confidence=min_confidence,
        coverage=coverage,
        explain=explain or None,
    )
    lists = given(inputs=listed(inputs), ids=None if ids is None else listed(ids))
    replies = yield from _in_batches(path("models", model, "predict"), lists, options, batch_size)
    return Predictions(
        model=model,
        version=replies[0]["version"] if replies else None,
        predictions=[each for reply in replies for each in reply["predictions"]],
    )


def feedback(
    model: str, inputs: Inputs, labels: Iterable[Any], *, version: int | str | None = None
) -> Steps[Receipt]:
    """Tell the service the true labels of inputs, for live accuracy and for retraining."""
    lists = {"inputs": listed(inputs), "labels": listed(labels)}
    if not lists["inputs"]:
        raise InvalidArgument("There are no inputs. Give at least one, with its label.")
    where = path("models", model, "feedback")
    replies = yield from _in_batches(where, lists, given(version=reference(version)), BATCH_SIZE)
    return Receipt(
        model=model,
        version=replies[0]["version"],
        rows=sum(reply["rows"] for reply in replies),
        correct=sum(reply["correct"] for reply in replies),
        ids=[each for reply in replies for each in reply["ids"]],
        warnings=list(dict.fromkeys(each for reply in replies for each in reply["warnings"])),
    )


def shares(
    model: str, inputs: Inputs, *, version: int | str | None = None, random_sample: bool = False
) -> Steps[Json]:
    """Each class's share of the inputs, corrected for the classifier's errors. One request."""
    body = given(inputs=listed(inputs), version=reference(version), random_sample=random_sample)
    return send("POST", path("models", model, "shares"), json=body)


def _in_batches(
    where: str, lists: dict[str, list[Any]], options: Json, size: int
) -> Steps[list[Json]]:
    total, replies, done = len(lists["inputs"]), list[Json](), 0
    if size < 1:
        raise InvalidArgument("batch_size must be at least 1.")
    for name, values in lists.items():
        if len(values) != total:
            raise InvalidArgument(f"There are {total:,} inputs but {len(values):,} {name}.")
    while done < total:
        size = min(size, total - done)
        batch = {name: values[done : done + size] for name, values in lists.items()}
        patience = SECONDS_AN_INPUT * size
        try:
            reply = yield from send("POST", where, json=batch | options, extra_seconds=patience)
        except APIError as error:
            if error.status != 413 or size == 1:
                raise _counted_from(done, error) from None
            size //= 2
        else:
            # A promotion meanwhile must not split the inputs between two versions.
            options = options | {"version": reply["version"]}
            replies.append(reply)
            done += size
    return replies


def _counted_from(first: int, error: APIError) -> APIError:
    """The server counts positions within the batch, and the caller within all the inputs."""
    detail = _POSITION.sub(
        lambda found: f"{found[1]}{found[2]}{first + int(found[3])}", error.detail
    )
    return type(error)(detail, *error.args[1:])
