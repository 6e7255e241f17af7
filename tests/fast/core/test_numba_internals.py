"""`fast` uses a few private features of numba. If a release drops one, these tests say which.

Each imports only numba, so that it still runs when `fast` no longer imports.
"""

import pkgutil

import numba
import numpy as np
import pytest

pytestmark = pytest.mark.heavy

USED_BY = {
    "numba.core.cgutils:voidptr_t": "fast/_core/instructions.py",
    "numba.core.cgutils:int32_t": "fast/_core/instructions.py",
    "numba.core.cgutils:get_or_insert_function": "fast/_core/instructions.py",
    "numba.core.compiler:Compiler.compile_extra": "fast/_core/compile.py",
    "numba.core.typing.context:Context.resolve_function_type": "fast/_core/lean.py",
    "numba.core.codegen:JITCodeLibrary._optimize_final_module": "fast/_core/lean.py",
    "numba.core.codegen:JITCodeLibrary._finalize_final_module": "fast/_core/lean.py",
    "numba.core.codegen:JITCodeLibrary._finalized": "fast/_core/lean.py",
    "numba.core.base:BaseContext.call_internal": "fast/_core/lean.py",
    "numba.core.base:BaseContext.add_linking_libs": "fast/_core/lean.py",
    "numba.core.serialize:dumps": "fast/_core/cache.py",
    "numba.core.caching:IndexDataCacheFile.load": "fast/_core/cache.py",
    "numba.core.caching:IndexDataCacheFile.save": "fast/_core/cache.py",
    "numba.core.caching:FunctionCache.load_overload": "fast/_core/cache.py",
    "numba.core.caching:FunctionCache.save_overload": "fast/_core/cache.py",
    "numba.core.caching:FunctionCache.flush": "fast/_core/cache.py",
}


@pytest.mark.parametrize("name", USED_BY)
def test_a_private_name_is_still_there(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        pytest.fail(f"numba {numba.__version__} has no {name}, which {USED_BY[name]} needs")


def test_reference_counting_can_still_be_switched_off():
    def counts_references(**options):
        compiled = numba.njit(**options)(lambda array: array[1:][0])
        assert compiled(np.arange(2.0)) == 1
        return compiled.overloads[compiled.signatures[0]].target_context.enable_nrt

    advice = (
        f"numba {numba.__version__} no longer honours _nrt=False. Remove it from "
        "fast/_core/lean.py; the kernels stay right, but each call becomes slower."
    )
    try:
        switched_off = counts_references() and not counts_references(_nrt=False)
    except (KeyError, AttributeError):
        pytest.fail(advice)
    assert switched_off, advice
