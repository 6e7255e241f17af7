"""Two lazy engines and their kernels, for the compiled loop in `fdro` and for the claims."""

from fast._core.prefetch import prefetch
from fast._trees.lazy import chi_square, moments, series
from fast._trees.lazy.state import inline_kernel, lean_kernel

__all__ = ["chi_square", "inline_kernel", "lean_kernel", "moments", "prefetch", "series"]
