"""Single instructions of the processor, which numba does not expose or is slow to compile."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable


def bits_of(number: float) -> Any:
    """The 64 bits of a float, as a signed integer."""
    return np.float64(number).view(np.int64)


def float_of(bits: int) -> float:
    return np.int64(bits).view(np.float64)


def prefetch(array: Any, offset: Any) -> None:
    """Start loading `array.flat[offset]` into the cache. An offset out of range is harmless."""


def _emit_bit_cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
    flag = cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, flag(0), flag(3), flag(1)])  # to read, to keep, data


type_callable(bits_of)(lambda context: lambda number: types.int64)
type_callable(float_of)(lambda context: lambda bits: types.float64)
type_callable(prefetch)(lambda context: lambda array, offset: types.void)
lower_builtin(bits_of, types.float64)(_emit_bit_cast)
lower_builtin(float_of, types.int64)(_emit_bit_cast)
lower_builtin(prefetch, types.Array, types.Integer)(_emit_prefetch)
