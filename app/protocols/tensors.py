"""The Open Inference Protocol's tensors, as JSON and in the binary extension."""

import math
import struct
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from app.corpora.names import quote
from app.errors import Invalid
from app.protocols.shapes import invalid

NUMBERS = {
    "BOOL": "?",
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
}
LENGTH = struct.Struct("<I")

Size = Annotated[int, Field(ge=0, lt=2**31)]
OutputName = Literal["predict", "predict_proba", "classes"]


class Parameters(BaseModel):
    """Those of other servers are ignored."""

    binary_data_size: Size | None = None
    binary_data: bool | None = None
    binary_data_output: bool = False


class InputTensor(BaseModel):
    name: str = Field(description="A column of the model, or `text` for documents.")
    shape: list[Size] = Field(min_length=1, max_length=2)
    datatype: str
    data: list[Any] | None = None
    parameters: Parameters | None = None

    @property
    def binary_size(self) -> int | None:
        return self.parameters.binary_data_size if self.parameters else None

    def values(self, binary: memoryview) -> list[Any]:
        """Flat, in row-major order. `binary` is this tensor's share of the body."""
        if self.datatype != "BYTES" and self.datatype not in NUMBERS:
            raise self._fault(f"has the datatype {quote(self.datatype)}. Send BYTES or FP64")
        size = math.prod(self.shape)
        if self.binary_size is None:
            values = self.data or []
            if values and all(type(row) is list for row in values):
                if len(values) != self.shape[0] or len(set(map(len, values))) > 1:
                    raise self._fault(f"has rows that do not fit its shape {self.shape}")
                values = list(chain.from_iterable(values))
        elif self.datatype == "BYTES":
            values = self._strings(binary, size)
        else:
            values = self._numbers(binary, size)
        if len(values) != size:
            raise self._fault(f"has {len(values):,} values, but the shape {self.shape}")
        return values

    def _strings(self, binary: memoryview, size: int) -> list[str]:
        strings, end = [], 0
        try:
            for _ in range(size):
                start = end + LENGTH.size
                end = start + LENGTH.unpack_from(binary, end)[0]
                strings.append(str(binary[start:end], "utf-8"))
        except UnicodeDecodeError:
            raise self._fault(f"is not UTF-8 at position {len(strings)}") from None
        except struct.error:
            raise self._misfit() from None
        if end != len(binary):
            raise self._misfit()
        return strings

    def _numbers(self, binary: memoryview, size: int) -> list[Any]:
        kind = np.dtype(NUMBERS[self.datatype])
        if len(binary) != size * kind.itemsize:
            raise self._misfit()
        # A tensor has no null, so NaN is the only way that it can hold a missing value.
        return [None if v != v else v for v in np.frombuffer(binary, kind).tolist()]

    def _misfit(self) -> Invalid:
        return self._fault(f"has binary data that is not {self.datatype} of shape {self.shape}")

    def _fault(self, what: str) -> Invalid:
        return invalid(f"The input {quote(self.name)} {what}.")


class RequestedOutput(BaseModel):
    name: OutputName
    parameters: Parameters | None = None


class InferenceRequest(BaseModel):
    id: str | None = None
    inputs: list[InputTensor] = Field(min_length=1, max_length=10_000)
    outputs: list[RequestedOutput] | None = Field(None, description="By default, all three.")
    parameters: Parameters | None = None


class TensorMetadata(BaseModel):
    name: str
    datatype: str
    shape: list[int]


class OutputTensor(TensorMetadata):
    data: list[str] | list[float]


class InferenceReply(BaseModel):
    model_name: str
    model_version: str
    id: str | None = None
    outputs: list[OutputTensor]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str = "sortal"
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


def packed(strings: Sequence[str]) -> bytes:
    return b"".join(LENGTH.pack(len(data)) + data for data in map(str.encode, strings))
