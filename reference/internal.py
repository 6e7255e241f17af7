"""What the sibling packages may use beyond the public names. It makes no promise to users."""

from reference._ball import NEAREST_K
from reference._risk import ConicSet

__all__ = ["NEAREST_K", "ConicSet"]
