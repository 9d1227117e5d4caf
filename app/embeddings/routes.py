from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.dependencies import AppSettings
from models.embeddings.allowed import Encoders, is_installed

router = APIRouter(prefix="/v1", tags=["jobs"])


class EncodersReply(BaseModel):
    installed: bool = Field(description="Whether this server has the extra `embeddings`.")
    encoders: list[str] = Field(description="The first is the default.")


@router.get("/encoders")
def list_encoders(settings: AppSettings) -> EncodersReply:
    """The pretrained encoders that `text.embeddings` may name."""
    return EncodersReply(installed=is_installed(), encoders=Encoders(settings.encoders).names)
