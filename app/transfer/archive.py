"""An exported version: a zip of its description, its model and its record of held-out rows.

Nothing in one is trusted. The zip's checksums catch damage, and the rest catches alteration.
"""

import zipfile
import zlib
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError

from app.corpora.values import bind_inputs
from app.errors import Invalid
from app.gate.bodies import parse_json
from app.registry.schemas import Metrics
from app.settings import Settings
from models import storage
from models.embeddings.allowed import Encoders
from models.embeddings.base import Identity
from models.errors import LearningError, describe_invalid
from models.members.base import require
from models.model import Model
from models.spec import TrainingSpec
from models.validation.record import Record

FORMAT_VERSION = 1
MANIFEST = "version.json"
PARTS = (MANIFEST, "model.safetensors", "record.safetensors")
DEEPEST_JSON = 32
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class Member(BaseModel):
    algorithm: str
    weight: float
    params: dict[str, Any]


class ChosenSettings(BaseModel):
    columns: list[str]
    params: dict[str, Any] | None
    members: list[Member] = Field(min_length=1)
    text: list[dict[str, Any]]
    validation: dict[str, Any]
    embeddings: Identity | None = None


class Manifest(BaseModel):
    format: int = FORMAT_VERSION
    model: str = Field(description="Its name where it came from.")
    version: int
    algorithm: str = Field(pattern="^[a-z_]{1,40}$")
    seed: int = Field(ge=0, lt=2**32)
    warnings: list[str]
    spec: dict[str, Any]
    settings: dict[str, Any]
    metrics: dict[str, Any]


class Unpacked(NamedTuple):
    manifest: Manifest
    model: Model
    record: bytes


def pack(file: BinaryIO, manifest: Manifest, model: bytes, record: bytes) -> None:
    contents = manifest.model_dump_json(indent=1).encode(), model, record
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in zip(PARTS, contents, strict=True):
            # An entry made this way has a fixed date, so that exports of a version are identical.
            archive.writestr(zipfile.ZipInfo(name), data)


def unpack(file: BinaryIO, limits: Settings, encoders: Encoders) -> Unpacked:
    try:
        with zipfile.ZipFile(file) as archive:
            entries = [archive.getinfo(name) for name in PARTS]
            if any(
                e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries
            ):
                raise zipfile.BadZipFile("it has an unusual compression")
            limits.check("upload_bytes", sum(e.file_size for e in entries), "Unpacked, the file")
            limits.check("body_bytes", entries[0].file_size, MANIFEST)
            described, stored, record = (_read(archive, entry) for entry in entries)
    except (*_UNREADABLE, KeyError, ValueError, OSError) as error:
        raise _damaged(str(error).strip('"')) from None
    try:
        manifest, model = _manifest(described), storage.load(stored)
        limits.check("classes", len(model.classes), "The model")
        _check_match(manifest, model.attach(encoders.find))
        _check_record(Record.from_bytes(record), len(model.classes))
    except ValidationError as error:
        raise _damaged(describe_invalid(error.errors()).rstrip(".")) from None
    except LearningError as error:
        raise error if error.code != "damaged_model" else _damaged(str(error.__cause__)) from None
    except (SafetensorError, ValueError, TypeError, LookupError) as error:
        raise _damaged(str(error)) from None
    return Unpacked(manifest, model, record)


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as part:
        return part.read(entry.file_size + 1)  # with no size, a false one would not bound it


def _manifest(data: bytes) -> Manifest:
    try:
        described = parse_json(data, DEEPEST_JSON)
    except Invalid:
        raise _damaged(f"{MANIFEST} is not valid JSON") from None
    if described["format"] > FORMAT_VERSION:
        raise Invalid(
            "newer_model_format",
            f"This export has format {described['format']}, and this server reads formats up to "
            f"{FORMAT_VERSION}. Upgrade Sortal.",
        )
    return Manifest.model_validate(described)


def _check_match(manifest: Manifest, model: Model) -> None:
    TrainingSpec.model_validate(manifest.spec)
    settings = ChosenSettings.model_validate(manifest.settings, strict=True)
    matrix = Metrics.model_validate(manifest.metrics, strict=True).confusion_matrix
    if manifest.algorithm != model.algorithm or settings.columns != [c.name for c in model.columns]:
        raise ValueError("its settings are those of another model")
    if settings.embeddings != model.embedded_by:
        raise ValueError("its settings name another encoder")
    if model.algorithm == "naive_bayes" and "distribution" not in (settings.params or {}):
        raise ValueError("its settings name no distribution")
    square = [len(model.classes)] * len(model.classes)
    if matrix and (matrix.classes != model.classes or [*map(len, matrix.counts)] != square):
        raise ValueError("its metrics are those of another model")
    if not all(name and "\0" not in name for name in model.classes):
        raise ValueError("a class has no usable name")
    blank = bind_inputs(model.columns, [dict.fromkeys(settings.columns)])
    if not np.isclose(model.predict(blank).probabilities.sum(), 1):
        raise ValueError("its posteriors do not add up to one")


def _check_record(record: Record, classes: int) -> None:
    rows, held = len(record.row_ids), len(record.held_rows)
    if not rows:
        raise ValueError("its record has no rows")
    require(record.fingerprints, np.uint64, (rows,))
    for numbers, size, limit in (
        (record.row_ids, rows, 2**62),
        (record.labels, rows, classes),
        (record.units, rows, rows),
        (record.held_rows, held, rows),
        (record.folds, held, rows + 2),
    ):
        is_whole = numbers.dtype in (np.int32, np.int64) and numbers.shape == (size,)
        if not is_whole or (numbers < 0).any() or (numbers >= limit).any():
            raise ValueError("its record has numbers that are out of range")
    require(record.posteriors, np.float32, (held, classes))
    if (record.posteriors < 0).any() or not np.allclose(record.posteriors.sum(axis=1), 1, 1e-3):
        raise ValueError("its record's posteriors are not probabilities")


def _damaged(cause: str) -> Invalid:
    return Invalid(
        "damaged_export",
        f"This is not a whole Sortal export: {cause[:300]}. Export the version again, and send "
        "that file unchanged.",
    )
