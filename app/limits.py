"""How much data the service accepts."""

from pydantic import BaseModel, Field

from app.errors import Invalid, TooLarge

MAX_DOCUMENT_CHARS = 2_000_000


class CorpusLimits(BaseModel):
    max_upload_bytes: int = Field(2 << 30, gt=0, description="The size of an uploaded file.")
    max_unpacked_bytes: int = Field(
        4 << 30, gt=0, description="The size of a compressed file once it is unpacked."
    )
    max_workbook_cells: int = Field(
        50_000_000, gt=0, description="Rows times columns of a sheet, which is read whole."
    )
    max_rows: int = Field(50_000_000, gt=0, lt=2**31, description="Rows in a file or a corpus.")
    max_columns: int = Field(5_000, gt=0, description="Columns in a file or a corpus.")
    max_classes: int = Field(5_000, gt=0, description="Classes in a corpus.")
    max_document_chars: int = Field(
        MAX_DOCUMENT_CHARS, gt=0, description="Characters in one document or cell."
    )
    max_json_depth: int = Field(32, gt=2, le=200, description="Levels of nesting in JSON.")
    upload_timeout_seconds: float = Field(
        60, gt=0, description="How long an upload may go without sending anything."
    )

    def check(self, setting: str, amount: int, subject: str) -> None:
        """Refuse an amount above the setting `max_{setting}`."""
        limit = getattr(self, f"max_{setting}")
        if amount > limit:
            unit = setting.rpartition("_")[2]
            raise (TooLarge if unit == "bytes" else Invalid)(
                "too_large" if unit == "bytes" else f"too_many_{unit}",
                f"{subject} has more than the limit of {limit:,} {unit}. "
                f"Send less, or raise SORTAL_MAX_{setting.upper()}.",
            )


def too_long(place: str, length: int, limit: int) -> Invalid:
    return Invalid(
        "document_too_long",
        f"{place} has a value of {length:,} characters or more; the limit is {limit:,}. "
        "Shorten it, or raise SORTAL_MAX_DOCUMENT_CHARS.",
    )
