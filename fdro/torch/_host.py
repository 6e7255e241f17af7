"""The worst case of a tensor, found by `fast` on the CPU in float64.

Plain eager code calls it directly. PyTorch's compiler and transforms see it as one opaque operator.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fast.internal import finite_vector
from fdro._weights import WeightSet
from fdro._weights.base import WorstCase
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size
from fdro.torch._autograd import RiskAndWeights, Weights, precise_dtype


class Settings(NamedTuple):
    """The fields of a `Size`, unchecked: the compiler would take checked ones for constants."""

    rho: float | None
    radius: float | None
    share: float | None
    k: float
    temperature: float | None


def worst_case(losses: Tensor, labels: Tensor | None, settings: Settings) -> RiskAndWeights:
    """Of each vector along the last axis. If one is not finite, its risk and weights are NaN."""
    dtype, size = losses.dtype, losses.shape[-1]
    usual = dtype in (torch.float32, torch.float64)
    values = (losses if usual else losses.float()).numpy(force=True)
    if labels is None:
        weight_set = _set_of_rows(size, settings)
    else:
        weight_set = checked_rows(size, None, labels.numpy(force=True)).weight_set(Size(*settings))

    risks: Any
    if values.ndim == 1:
        risks, weights = _of_one(weight_set, values)
    else:
        vectors = np.ascontiguousarray(values.reshape(-1, size), np.float64)
        spoilt: Any = ~np.isfinite(vectors).all(axis=1)
        risks, weights = weight_set.risks(np.where(spoilt[:, None], 0.0, vectors))
        risks[spoilt] = weights[spoilt] = math.nan
        risks, weights = risks.reshape(values.shape[:-1]), weights.reshape(values.shape)

    # NumPy converts a short vector several times sooner than PyTorch does.
    precise = np.float64 if dtype == torch.float64 else np.float32
    risk = torch.from_numpy(np.asarray(risks, precise))
    gradient = torch.from_numpy(np.asarray(weights, precise))
    if usual and losses.is_cpu:
        return RiskAndWeights(risk, gradient)
    return RiskAndWeights(risk.to(losses.device, dtype), gradient.to(losses.device))


def _of_one(weight_set: WeightSet, values: Any) -> WorstCase:
    try:
        vector = finite_vector("losses", values)
    except ValueError:
        return WorstCase(math.nan, np.full(values.size, math.nan))
    return weight_set.risk(vector)


@functools.lru_cache(maxsize=8)
def _set_of_rows(size: int, settings: Settings) -> WeightSet:
    return checked_rows(size, None).weight_set(Size(*settings))


def as_operator(losses: Tensor, labels: Tensor | None, settings: Settings) -> RiskAndWeights:
    # A float argument would compile the graph again for each size. A factor of a tensor does not.
    one = torch.ones((), dtype=torch.float64, device="cpu")
    numbers = [None if number is None else one * number for number in settings]
    return RiskAndWeights(*_operator(losses, labels, numbers))


@torch.library.custom_op(
    "fdro::risk_and_weights", mutates_args=(), tags=(torch.Tag.cudagraph_unsafe,)
)
def _operator(
    losses: Tensor, labels: Tensor | None, numbers: list[Tensor | None]
) -> tuple[Tensor, Tensor]:
    settings = Settings._make(None if number is None else number.item() for number in numbers)
    return worst_case(losses, labels, settings)[:]


@_operator.register_fake
def _shapes(losses: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    weights = losses.new_empty(losses.shape, dtype=precise_dtype(losses))
    return losses.new_empty(losses.shape[:-1]), weights


@_operator.register_vmap
def _batched(info: Any, axes: Any, losses: Tensor, labels: Tensor | None, numbers: Any) -> Any:
    losses_axis, labels_axis, _ = axes
    if losses_axis is None:
        losses = losses.expand(info.batch_size, *losses.shape)
    else:
        losses = losses.movedim(losses_axis, 0)
    if labels is None or labels_axis is None:
        return _operator(losses, labels, numbers), (0, 0)
    pairs = zip(losses, labels.unbind(labels_axis), strict=True)
    risks, weights = zip(*(_operator(*pair, numbers) for pair in pairs), strict=True)
    return (torch.stack(risks), torch.stack(weights)), (0, 0)


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(inputs[0], output[1])


def _backward(ctx: Any, upstream: Tensor, _: Tensor) -> tuple[Any, ...]:
    return upstream[..., None] * Weights.apply(*ctx.saved_tensors), None, None  # type: ignore[no-untyped-call]


_operator.register_autograd(_backward, setup_context=_save)
