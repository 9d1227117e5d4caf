"""Two processor instructions that Numba does not emit by itself."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

LANES = 8

# Callers leave out the first parameter, which Numba fills in.
instruction = cast(Callable[[Any], Callable[..., None]], intrinsic)


@instruction
def add_lanes(_: Any, target: Any, to: Any, source: Any, start: Any, factor: Any) -> Any:
    """target.flat[to : to + 8] += factor * source.flat[start : start + 8], in float32.

    LLVM's own vector loops take 32 numbers at a time, more than most corpora have classes.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def pointer(position: int) -> Any:
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            return builder.bitcast(
                builder.gep(array.data, [arguments[position + 1]]), vector.as_pointer()
            )

        factors = ir.Constant(vector, None)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[4], ir.IntType(32)(lane))
        product = builder.fmul(factors, builder.load(pointer(2), align=4), flags=["contract"])
        total = builder.fadd(builder.load(pointer(0), align=4), product, flags=["contract"])
        builder.store(total, pointer(0), align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), build


@instruction
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start loading array.flat[position] into the cache. Harmless past the array's end."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for_reading, every_level, data_cache = word(0), word(3), word(1)
        builder.call(function, [address, for_reading, every_level, data_cache])

    return types.void(array, types.intp), build
