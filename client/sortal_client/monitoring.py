"""Operations that show how a model does in use."""

from sortal_client.replies import Json, Upload
from sortal_client.steps import Steps, get, given, path, send


def traffic(
    model: str, *, window: str | None = None, version: int | str | None = None
) -> Steps[Json]:
    """Predictions over time, by class and by version."""
    return get("models", model, "traffic", window=window, version=version)


def drift(
    model: str, *, window: str | None = None, version: int | str | None = None
) -> Steps[Json]:
    """How far recent inputs and answers are from those that validation saw."""
    return get("models", model, "drift", window=window, version=version)


def live_accuracy(model: str, *, window: str | None = None) -> Steps[Json]:
    """How each version has done on the feedback that was sent for it."""
    return get("models", model, "live-accuracy", window=window)


def append_feedback(model: str, *, corpus: str | None = None) -> Steps[Upload]:
    """Move the pending feedback into the model's corpus, as a new version of that."""
    where = path("models", model, "feedback", "append")
    return send("POST", where, json=given(corpus=corpus), slow=True)
