"""The answers of `reference`, quickly: O(n) searches, O(log n) trees and Algorithm 1.

`divergence`, `project`, `mirror_step` and `worst_case` have twins in `reference`, with the same
signatures. They take array-likes, return float64 and leave their inputs untouched. Input that is
empty, not finite, not one-dimensional or out of range is a ValueError or TypeError that names the
argument.
"""

import lazy_loader

# The names of __init__.pyi load on first use, because declaring the trees' kernels is slow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
