"""Settings, read from SORTAL_* variables."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.corpora.limits import CorpusLimits


class Settings(BaseSettings, CorpusLimits):
    model_config = SettingsConfigDict(env_prefix="SORTAL_", env_ignore_empty=True)

    data_dir: Path = Field(Path("sortal-data"), description="Holds SQLite and the first API key.")
    database_url: SecretStr | None = Field(None, description="PostgreSQL, instead of SQLite.")
    api_key: SecretStr | None = Field(None, description="An admin key.")
