"""The definitions, handed to CVXPY, and a checker of certificates: short enough to check by eye.

`divergence`, `project`, `mirror_step` and `worst_case` take and refuse the same input as their
twins in `fast`.
"""

from reference._certificate import check_certificate
from reference._fit import fit_linear
from reference._risk import robust_weights
from reference._solve import SolverFailure
from reference._twins import divergence, mirror_step, project, worst_case

__all__ = [
    "SolverFailure",
    "check_certificate",
    "divergence",
    "fit_linear",
    "mirror_step",
    "project",
    "robust_weights",
    "worst_case",
]
