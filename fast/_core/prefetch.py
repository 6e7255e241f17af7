"""A hint to the processor, which numba does not expose."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils


def prefetch(array: Any, offset: Any) -> None:
    """Start loading `array.flat[offset]` into the cache. An offset out of range is harmless."""


def _llvm_prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, to keep, data

    return types.void(array, types.intp), emit


_compiled = extending.intrinsic(_llvm_prefetch)
extending.overload(prefetch)(lambda array, offset: lambda array, offset: _compiled(array, offset))
