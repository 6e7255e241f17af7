"""Distributionally robust estimators, risks and confidence intervals.

`fdro.torch` has the risk as a PyTorch loss, and `fdro.cvxpy` has it as a CVXPY expression.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "RobustClassifier",
    "RobustRegressor",
    "confidence_interval",
    "robust_risk",
    "robust_scorer",
    "robust_weights",
]

if TYPE_CHECKING:
    from fdro._estimators import RobustClassifier, RobustRegressor
    from fdro._risk import confidence_interval, robust_risk, robust_weights
    from fdro._scorer import robust_scorer
else:
    _MODULES = {
        "RobustClassifier": "_estimators",
        "RobustRegressor": "_estimators",
        "confidence_interval": "_risk",
        "robust_risk": "_risk",
        "robust_scorer": "_scorer",
        "robust_weights": "_risk",
    }

    # Loaded on first use, so that an interval or `fdro --help` does not wait for scikit-learn.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'fdro' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"fdro.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
