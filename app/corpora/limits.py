"""How much data the service accepts."""

from pydantic import BaseModel, Field


class CorpusLimits(BaseModel):
    max_upload_bytes: int = Field(2 << 30, gt=0, description="The size of an uploaded file.")
