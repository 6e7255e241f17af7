"""The answers of `reference`, quickly: O(n) searches, O(log n) trees and Algorithm 1."""

import lazy_loader

# The names of __init__.pyi load on first use, because declaring the trees' kernels is slow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
