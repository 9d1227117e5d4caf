"""What the client raises. Each keeps its facts in `args`, so it can cross to another process."""

from collections.abc import Sequence

from sortal_client.replies import Job


class SortalError(Exception):
    """Its message names the cause and the way out."""

    def __str__(self) -> str:
        return str(self.args[0])


class InvalidArgument(SortalError, ValueError):
    """Nothing was sent."""


class Unreachable(SortalError):
    """No reply came, even after the retries."""


class APIError(SortalError):
    """The server refused. `code` is stable, and `request_id` finds the request in its log."""

    def __init__(
        self,
        detail: str,
        status: int,
        code: str,
        request_id: str | None,
        choices: Sequence[str] = (),
    ) -> None:
        super().__init__(detail, status, code, request_id, choices)
        self.detail, self.status, self.code, self.request_id = detail, status, code, request_id
        self.choices = list(choices)  # where a name is wanted, those that fit


class NotFound(APIError):
    """No such corpus, job, model, version, alias or key."""


class JobFailed(SortalError):
    """The job failed or was cancelled."""

    def __init__(self, message: str, job: Job) -> None:
        super().__init__(message, job)
        self.job = job


class StillRunning(SortalError):
    """The wait for a job timed out. The job goes on."""

    def __init__(self, message: str, job: Job) -> None:
        super().__init__(message, job)
        self.job = job
