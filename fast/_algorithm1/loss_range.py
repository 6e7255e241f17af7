"""Whether the losses kept to the range for which Algorithm 1's defaults were chosen."""

from decimal import ROUND_CEILING, Context

import numpy as np

from fast._core.checks import Vector

# Of `loss_bound`. The iterates scatter about their average, so a right bound is passed a little.
ALLOWANCE = 0.25


def range_advice(last_losses: Vector, loss_bound: float, shift: float | None) -> str | None:
    """What to do if losses left [0, loss_bound] or, given a fixed shift, shift +- loss_bound.

    It judges by each item's last loss, which is NaN if it was never drawn. That forgets the first
    steps, where x overshoots, but not an item that a far too long step has starved of weight.
    """
    low, high = float(np.nanmin(last_losses)), float(np.nanmax(last_losses))
    least, most = (0.0, loss_bound) if shift is None else (shift - loss_bound, shift + loss_bound)
    if max(least - low, high - most) <= ALLOWANCE * loss_bound:
        return None
    if shift is not None:
        remedy = f"give loss_bound={_round_up(max(high - shift, shift - low)):g}"
    elif low >= 0:
        remedy = f"give loss_bound={_round_up(high):g}"
    else:
        added = _round_up(-low)
        bound = _round_up(high + added) or loss_bound
        remedy = f"add {added:g} to every loss and give loss_bound={bound:g}"
    return (
        f"the items' last losses run from {low:.3g} to {high:.3g}, but the defaults assume "
        f"[{least:g}, {most:g}], so the answer may be far from the optimum: {remedy} or more"
    )


def _round_up(number: float) -> float:
    """To two significant digits."""
    return float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(repr(number)))
