"""Distributionally robust estimators, risks and confidence intervals.

The PyTorch loss is in `fdro.torch`, which needs PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["RobustClassifier", "RobustRegressor", "confidence_interval", "robust_risk"]

if TYPE_CHECKING:
    from fdro._estimators import RobustClassifier, RobustRegressor
    from fdro._risk import confidence_interval, robust_risk
else:
    # Loaded on first use, so that an interval or `fdro --help` does not wait for scikit-learn.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'fdro' has no attribute {name!r}")
        module = "fdro._estimators" if name[0].isupper() else "fdro._risk"
        return getattr(import_module(module), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
