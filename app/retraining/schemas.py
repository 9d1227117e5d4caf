from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from app.schemas import Name, RequestBody


class RetrainingRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"promote": True}]})

    promote: bool = Field(False, description="Move production to the new version if it is better.")
    min_rows: int = Field(
        50, ge=10, lt=2**31, description="The fewest unseen rows on which to decide."
    )
    corpus: Name | None = Field(None, description="By default, production's.")


class Promotion(BaseModel):
    """In the job's `result`."""

    promoted: bool = False
    reason: str = Field(description="better, not_better, too_few_rows, incompatible and so on.")
    detail: str
    production: int | None = Field(None, description="The version that it was compared with.")
    rows: int = Field(0, description="Held-out rows that production never saw.")
    versions: list[dict[str, Any]] = Field([], description="Production's figures, then its own.")
    difference: dict[str, Any] | None = None
