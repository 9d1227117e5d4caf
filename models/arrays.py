"""Names for the kinds of array that the learning code passes around, and its compiler settings."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]

# In a kernel, makes any integer a 64-bit one, so that callees are compiled for that type alone.
whole = cast(Callable[[Any], int], np.int64)

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function over plain arrays. Bounds are not checked.

    The cache misses edits to a callee in another file, so a kernel calls only its own file's.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered into SIMD lanes. NaN and infinity keep their meaning."""
    flags = {"reassoc", "contract", "arcp", "nsz"}
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)
    return cast(Function, compiler(function))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so can do without reference counts. They cost more
    than the work itself in small kernels that pass tuples of arrays to each other."""
    uncounted: dict[str, Any] = {"_nrt": False}
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", **uncounted)
    return cast(Function, compiler(function))
