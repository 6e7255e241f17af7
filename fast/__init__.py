"""The answers of `reference`, quickly: O(n) searches, O(log n) trees and Algorithm 1."""

from importlib import import_module
from typing import TYPE_CHECKING

from fast._bisection.appendix_b import project_by_bisection
from fast._bisection.twins import divergence, mirror_step, project, worst_case

__all__ = [
    "Adversary",
    "Descent",
    "RiskTree",
    "bandit_mirror_descent",
    "divergence",
    "mirror_step",
    "project",
    "project_by_bisection",
    "worst_case",
]

if TYPE_CHECKING:
    from fast._algorithm1.adversary import Adversary
    from fast._algorithm1.mirror_descent import Descent, bandit_mirror_descent
    from fast._trees.risk_tree import RiskTree
else:
    # Loaded on first use: declaring the trees' kernels takes most of this package's import time.
    _MODULES = {
        "Adversary": "fast._algorithm1.adversary",
        "Descent": "fast._algorithm1.mirror_descent",
        "RiskTree": "fast._trees.risk_tree",
        "bandit_mirror_descent": "fast._algorithm1.mirror_descent",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'fast' has no attribute {name!r}")
        return getattr(import_module(_MODULES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
