"""Leaving out the rows whose sample weight is 0.

Indexing the losses is not enough: CVXPY would still keep log(x - b) defined in an absent row, and
so constrain x, and it would hand the solver abs(x - NaN). The rows are therefore taken out below
every atom that may be undefined.
"""

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.binary_operators import DivExpression, MulExpression, multiply
from cvxpy.atoms.affine.hstack import Hstack
from cvxpy.atoms.affine.promote import Promote
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.atoms.atom import Atom
from cvxpy.atoms.axis_atom import AxisAtom
from cvxpy.atoms.elementwise.elementwise import Elementwise
from numpy.typing import NDArray
from scipy import sparse

ENTRY_BY_ENTRY = (Elementwise, AddExpression, NegExpression, multiply, DivExpression)


def only_present(part: cp.Expression, present: NDArray[np.bool_], axis: int = 0) -> cp.Expression:
    """The slices of `part` along `axis` that are present, and nothing of the others."""
    if present.all():
        return part
    if not _may_be_undefined(part) or isinstance(part, Promote):
        return part[(slice(None),) * axis + (np.flatnonzero(present),)]
    if isinstance(part, ENTRY_BY_ENTRY) and all(x.shape in (part.shape, ()) for x in part.args):
        return part.copy([only_present(x, present, axis) if x.shape else x for x in part.args])
    if part.ndim == 1 and isinstance(part, Hstack):
        masks = np.split(present, np.cumsum([x.size for x in part.args])[:-1])
        pieces = zip(part.args, masks, strict=True)
        return cp.hstack([only_present(x, mask) for x, mask in pieces if mask.any()])
    if part.ndim == 1 and isinstance(part, AxisAtom) and part.args[0].ndim == 2:
        return part.copy([only_present(part.args[0], present, 1 - part.axis % 2)])
    if part.ndim == 1 and isinstance(part, MulExpression) and part.args[0].ndim == 2:
        matrix, vector = part.args  # every row of the product uses the whole vector
        return only_present(matrix, present) @ vector
    raise ValueError(
        f"sample_weight has zeros, but {type(part).__name__} mixes the rows of an expression that "
        "is not defined everywhere, so absent rows could still constrain the variables: leave "
        "those rows out before you build the losses"
    )


def _may_be_undefined(part: cp.Expression) -> bool:
    """Whether an atom in it has a domain, or is given a number that is not finite."""
    if not isinstance(part, Atom) or part.is_affine():
        return False
    numbers = (constant.value for constant in part.constants())
    return (
        bool(part._domain())
        or not all(np.isfinite(x.data if sparse.issparse(x) else x).all() for x in numbers)
        or any(map(_may_be_undefined, part.args))
    )
