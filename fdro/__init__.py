"""Distributionally robust estimators, risks and confidence intervals.

`fdro.torch` has the risk as a PyTorch loss, and `fdro.cvxpy` has it as a CVXPY expression.
"""

import lazy_loader

# The names of __init__.pyi load on first use, so that `fdro --help` does not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
