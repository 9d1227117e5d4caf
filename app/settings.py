"""Settings, read from SORTAL_* variables."""

from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.limits import CorpusLimits


class Settings(BaseSettings, CorpusLimits):
    """None is called `port`: Kubernetes sets SORTAL_PORT to a URL for a service named sortal."""

    model_config = SettingsConfigDict(env_prefix="SORTAL_", env_ignore_empty=True)

    data_dir: Path = Field(Path("sortal-data"), description="Holds SQLite and the first API key.")
    database_url: SecretStr | None = Field(None, description="PostgreSQL, instead of SQLite.")
    api_key: SecretStr | None = Field(None, description="An admin key.")
    key_check_grace_seconds: float = Field(
        900, ge=1, description="How long stored keys work while the database is away."
    )
    root_path: str = Field(
        "", pattern=r"^(/[A-Za-z0-9._~-]+)*/?$", description="The path prefix behind a proxy."
    )
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    max_body_bytes: int = Field(64 << 20, gt=0, description="A request that is not an upload.")
    max_inputs: int = Field(100_000, gt=0, description="Inputs in one prediction request.")
    max_reply_probabilities: int = Field(2_000_000, gt=0, description="Inputs times classes.")
    max_explained_inputs: int = Field(100, gt=0, description="Inputs in a request to explain.")
    max_open_requests: int = Field(2_000, gt=0, description="Requests in progress in a worker.")
    max_open_uploads: int = Field(64, gt=0, description="Uploads in progress in a worker.")
    min_free_disk_bytes: int = Field(256 << 20, ge=0, description="Below it, nothing is added.")
    model_cache_bytes: int | None = Field(None, gt=0, description="Loaded models, in a worker.")
    encoders: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        description="Hub names or folders, with commas between; the first is the default.",
    )

    concurrent_jobs: int = Field(1, ge=1, description="Jobs that a runner takes at once.")
    max_queued_jobs: int = Field(1_000, gt=0, description="Jobs waiting to run.")
    job_attempts: int = Field(3, ge=1, description="How often an interrupted job is started.")
    job_lease_seconds: float = Field(15, ge=1, le=20, description="A silent runner's time.")
    job_timeout_seconds: float = Field(6 * 3600, gt=0, description="How long a job may run.")
    job_memory_bytes: int | None = Field(None, gt=0, description="The memory that a job may use.")
    job_niceness: int = Field(10, ge=0, le=19, description="How far jobs give way to serving.")
    job_warm_up: bool = Field(True, description="Load every method ahead of the first job.")
    job_retention_days: float = Field(30, gt=0, le=36_500, description="Ended jobs are kept.")
    dask_scheduler: str | None = Field(None, description="A cluster that shares each job's work.")
