"""What `fdro` and `proofs_check` may use of `fast` beyond its public names.

None of it is promised to users. The trees are in `fast.internal.trees` and `fast.internal.lazy`,
so that importing this module does not wait for their kernels to be declared.
"""

from fast._bisection.appendix_b import (
    b1_power,
    b2_kullback_leibler,
    b3_empirical_likelihood,
    b4_relaxed,
)
from fast._core.checks import (
    Ball,
    Seed,
    Vector,
    checked_ball,
    checked_counts,
    checked_k,
    checked_rho,
    finite_number,
    finite_vector,
    positive_integer,
    real_vector,
)
from fast._core.compile import kernel, kernel_with
from fast._core.divergence import box_cox, f_of_log
from fast._search.batch import worst_cases
from fast._search.twins import scaled_mirror_step

__all__ = [
    "Ball",
    "Seed",
    "Vector",
    "b1_power",
    "b2_kullback_leibler",
    "b3_empirical_likelihood",
    "b4_relaxed",
    "box_cox",
    "checked_ball",
    "checked_counts",
    "checked_k",
    "checked_rho",
    "f_of_log",
    "finite_number",
    "finite_vector",
    "kernel",
    "kernel_with",
    "positive_integer",
    "real_vector",
    "scaled_mirror_step",
    "worst_cases",
]
