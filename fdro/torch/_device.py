"""The worst case of a share, and of the chi-square ball, in PyTorch's own operations.

Nothing here reads a value back to the host or branches on one, so an accelerator never waits.
"""

import math

import torch
from torch import Tensor

from fdro._weights.size import DEFAULT_RHO, Size
from fdro.torch._autograd import RiskAndWeights, precise_dtype
from fdro.torch._host import Settings


def serves(losses: Tensor, settings: Settings) -> bool:
    # Near ties, float32 is too coarse for the ball's weights, and Apple's GPUs have no float64.
    is_chi_square = settings.k == 2 and settings.temperature is None and not losses.is_mps
    return settings.share is not None or is_chi_square


def worst_case(losses: Tensor, settings: Settings) -> RiskAndWeights:
    if not torch.compiler.is_compiling():
        Size(*settings)  # a size that was assigned after construction has not been checked yet
    values, n = losses.to(torch.float32 if losses.is_mps else torch.float64), losses.shape[0]
    halves = values / 2  # so that no difference overflows
    if settings.share is not None:
        weights = _share_weights(values, settings.share)
    elif settings.radius is not None:
        weights = _chi_square_weights(halves, settings.radius)
    else:
        rho = DEFAULT_RHO if settings.rho is None else settings.rho
        weights = _chi_square_weights(halves, rho / n)
    weights = torch.where(values.isfinite().all(), weights, math.nan)
    estimate = (weights * halves).sum()  # the weights sum to 1 only up to rounding
    risk = 2 * (estimate + (weights * (halves - estimate)).sum())
    return RiskAndWeights(risk.to(losses.dtype), weights.to(precise_dtype(losses)))


def _share_weights(losses: Tensor, share: float) -> Tensor:
    """Rows above the value at risk get their full weight, and rows at it divide what is left."""
    tail = (losses.new_ones(()) * share * len(losses)).clamp(min=1)  # in rows
    ranks = torch.arange(1, len(losses) + 1, device=losses.device)
    descending = losses.sort(descending=True).values
    value_at_risk = torch.where(ranks >= tail, descending, -math.inf).max()
    above, tied = losses > value_at_risk, losses == value_at_risk
    return (above + tied * ((tail - above.sum()) / tied.sum())) / tail


def _chi_square_weights(losses: Tensor, radius: float) -> Tensor:
    """The weights are proportional to max(0, losses - c), for the c at which the ball binds.

    Put c at the loss that follows the j largest, and let S and Q be the sums of losses - c and of
    its square over those j. Then mean q^2 = n Q / S^2. If that is above 1 + 2 radius, c must lie
    lower still, and the loss keeps a weight. S and Q grow by multiples of the gaps between
    neighbours, so nothing cancels, and they are kept as logarithms, so nothing underflows.
    """
    n, radii = len(losses), losses.new_ones(()) * radius
    descending = losses.sort(descending=True).values
    log_gaps = (torch.cat([descending[:1], descending[:-1]]) - descending).log()
    j = torch.arange(n, dtype=losses.dtype, device=losses.device)
    log_s = (j.log() + log_gaps).logcumsumexp(0)
    log_s_before = torch.cat([log_s[:1], log_s[:-1]])
    log_q = (log_gaps + log_s.logaddexp(log_s_before)).logcumsumexp(0)
    keeps_weight = (log_s == -math.inf) | (n * (log_q - 2 * log_s).exp() > 1 + 2 * radii)

    lowest = torch.where(keeps_weight, descending, math.inf).min()
    supported, width = losses >= lowest, descending[0] - lowest
    m = supported.sum().to(losses.dtype)
    heights = supported * (losses.clamp(min=lowest) - lowest) / width
    deviations = supported * (heights - heights.sum() / m)
    slack = ((2 * radii * m - (n - m)) / (n * m)).clamp(min=0)
    tilt = deviations * (slack / deviations.square().sum()).sqrt()
    return (supported / m + torch.where(width > 0, tilt, 0.0)).clamp(min=0)
