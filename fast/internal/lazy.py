"""The lazy engine and its kernels, for the compiled loop in `fdro` and the claim `series`."""

from fast._core.prefetch import prefetch
from fast._trees.lazy.engine import LazyEngine, try_draw, try_step
from fast._trees.lazy.series import REACH, expand
from fast._trees.lazy.state import TERMS, E, State, inline_kernel, lean_kernel

__all__ = [
    "REACH",
    "TERMS",
    "E",
    "LazyEngine",
    "State",
    "expand",
    "inline_kernel",
    "lean_kernel",
    "prefetch",
    "try_draw",
    "try_step",
]
