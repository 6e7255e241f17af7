"""What `fdro` and `proofs_check` may use of `fast` beyond its public names.

None of it is promised to users. The trees are in `fast.internal.trees` and `fast.internal.lazy`,
so that importing this module does not wait for their kernels to be declared.
"""

from fast._bisection.appendix_b import b1_power as b1_power
from fast._bisection.appendix_b import b2_kullback_leibler as b2_kullback_leibler
from fast._bisection.appendix_b import b3_empirical_likelihood as b3_empirical_likelihood
from fast._bisection.appendix_b import b4_relaxed as b4_relaxed
from fast._core.checks import Ball as Ball
from fast._core.checks import Seed as Seed
from fast._core.checks import Vector as Vector
from fast._core.checks import checked_ball as checked_ball
from fast._core.checks import checked_counts as checked_counts
from fast._core.checks import checked_k as checked_k
from fast._core.checks import checked_rho as checked_rho
from fast._core.checks import finite_number as finite_number
from fast._core.checks import finite_vector as finite_vector
from fast._core.checks import positive_integer as positive_integer
from fast._core.checks import real_vector as real_vector
from fast._core.compile import kernel as kernel
from fast._core.compile import kernel_with as kernel_with
from fast._core.divergence import box_cox as box_cox
from fast._core.divergence import f_of_log as f_of_log
from fast._search.batch import worst_cases as worst_cases
from fast._search.twins import scaled_mirror_step as scaled_mirror_step
