"""Two lazy engines and their kernels, for the compiled loop in `fdro` and for the claims."""

from fast._core.instructions import prefetch as prefetch
from fast._trees.lazy import chi_square as chi_square
from fast._trees.lazy import moments as moments
from fast._trees.lazy import series as series
from fast._trees.lazy.state import inline_subroutine as inline_subroutine
from fast._trees.lazy.state import lean_kernel as lean_kernel
from fast._trees.lazy.state import subroutine as subroutine
