"""The stored form of a model: one safetensors file, of arrays and a JSON description.

Nothing in it is executed, and everything that a kernel will index by is checked on loading.
"""

from typing import Any

import numpy as np
import orjson
import safetensors.numpy
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError

from models.blend import Blend
from models.drift import Reference
from models.embeddings.base import Identity
from models.errors import LearningError, describe_invalid
from models.features.analyser import Analyser
from models.features.featuriser import Featuriser, TableColumn
from models.features.languages import stem_language
from models.features.matrix import Features, Sparse
from models.features.terms import TermBlock
from models.members.base import Arrays, Member, require, within
from models.members.dense import Dense
from models.members.linear import Linear
from models.members.trees import Trees
from models.model import Model
from models.spec import TextSpec, Weighting
from models.table import Column

FORMAT_VERSION = 1
FAMILIES: dict[str, type[Member]] = {kind.family: kind for kind in (Linear, Trees, Dense)}


class StoredText(BaseModel):
    analyser: Analyser
    weighting: Weighting


class StoredMember(BaseModel):
    family: str
    weight: float = Field(gt=0, lt=1e6)
    facts: dict[str, Any]


class Description(BaseModel):
    format: int
    algorithm: str
    classes: list[str] = Field(min_length=2)
    columns: list[Column] = Field(min_length=1)
    table: list[TableColumn]
    texts: list[StoredText]
    members: list[StoredMember] = Field(min_length=1)
    reference: Reference
    embedded_by: Identity | None = None


def dump(model: Model) -> bytes:
    blend, featuriser = model.blend, model.featuriser
    arrays: Arrays = {"bias": blend.bias, "softening": blend.softening, "priors": blend.priors}
    arrays["conformity"] = model.conformity
    for i, block in enumerate(featuriser.texts):
        arrays[f"texts.{i}.idf"] = block.idf
        arrays[f"texts.{i}.terms"] = np.frombuffer(block.lines.encode(), np.uint8)
    members = []
    for i, (member, weight) in enumerate(zip(blend.members, blend.weights, strict=True)):
        facts, own = member.state()
        members.append(StoredMember(family=member.family, weight=weight, facts=facts))
        arrays |= {f"members.{i}.{name}": array for name, array in own.items()}
    description = Description(
        format=FORMAT_VERSION,
        algorithm=model.algorithm,
        classes=model.classes,
        columns=featuriser.columns,
        table=featuriser.table,
        texts=[
            StoredText(analyser=text.analyser, weighting=text.weighting)
            for text in featuriser.texts
        ],
        members=members,
        reference=model.reference,
        embedded_by=model.embedded_by,
    )
    # An array rather than the header's metadata, whose size safetensors limits.
    arrays["description"] = np.frombuffer(description.model_dump_json().encode(), np.uint8)
    return safetensors.numpy.save({name: np.ascontiguousarray(a) for name, a in arrays.items()})


def load(data: bytes) -> Model:
    """A model with embeddings cannot predict until `Model.attach` has given it its encoder."""
    try:
        arrays = safetensors.numpy.load(data)
        described = orjson.loads(arrays["description"].tobytes())
        if described["format"] > FORMAT_VERSION:
            raise LearningError(
                "newer_model_format",
                f"This model has format {described['format']}, and this server reads formats up "
                f"to {FORMAT_VERSION}. Upgrade Sortal.",
            )
        return _assemble(Description.model_validate(described), arrays)
    except (SafetensorError, ValueError, LookupError, TypeError) as error:
        cause = (
            describe_invalid(error.errors()) if isinstance(error, ValidationError) else repr(error)
        )
        raise LearningError(
            "damaged_model",
            f"This is not a whole Sortal model ({cause[:200]}). "
            "Restore it from a backup, or train it again.",
        ) from error


def _assemble(described: Description, arrays: Arrays) -> Model:
    classes = len(described.classes)
    if described.classes != sorted(set(described.classes)):
        raise ValueError("the classes are not distinct and in order")
    for name in ("bias", "softening", "priors"):
        require(arrays[name], np.float64, (classes,))
    if arrays["softening"].min() < 0 or arrays["priors"].min() < 0 or arrays["priors"].sum() == 0:
        raise ValueError("the priors are not probabilities")
    require(arrays["conformity"], np.float32, (arrays["conformity"].size,))

    featuriser = _featuriser(described, arrays)
    no_rows = np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32)
    blocks = [Sparse(*no_rows, block.width) for block in featuriser.texts]
    shape = Features(np.empty((0, len(featuriser.table))), featuriser.levels, blocks)
    if embedded_by := described.embedded_by:
        texts = sum(column.kind == "text" for column in featuriser.columns)
        if not texts:
            raise ValueError("it names an encoder, and reads no text")
        shape.vectors = np.empty((0, texts, embedded_by.dimensions), np.float32)
    members = []
    for i, stored in enumerate(described.members):
        members.append(
            FAMILIES[stored.family].restore(stored.facts, within(arrays, f"members.{i}."))
        )
        members[-1].check(shape, classes)
    weights = [stored.weight for stored in described.members]
    blend = Blend(members, weights, arrays["bias"], arrays["softening"], arrays["priors"])
    conformity, reference = arrays["conformity"], described.reference
    if len(reference.predicted) != classes or len(reference.columns) != len(featuriser.table):
        raise ValueError("the reference for drift does not match the classes or the columns")
    return Model(
        described.algorithm,
        described.classes,
        featuriser,
        blend,
        conformity,
        reference,
        embedded_by,
    )


def _featuriser(described: Description, arrays: Arrays) -> Featuriser:
    read = {(c.name, "number" if c.levels is None else "category") for c in described.table}
    read |= {(text.analyser.column, "text") for text in described.texts}
    if sorted(read) != sorted((column.name, column.kind) for column in described.columns):
        raise ValueError("the features do not match the columns")
    texts = []
    for i, text in enumerate(described.texts):
        analyser, idf = text.analyser, arrays[f"texts.{i}.idf"]
        TextSpec(word_ngrams=(analyser.shortest, analyser.longest))  # within the sizes allowed
        stem_language(analyser.stem, None)
        if not all(analyser.stop_words):
            raise ValueError("a stop word is empty")
        require(idf, np.float32, (idf.size,))
        lines = arrays[f"texts.{i}.terms"].tobytes().decode()
        texts.append(TermBlock(analyser, text.weighting, lines, idf))
    return Featuriser(described.columns, described.table, texts)
