"""The worst case as a PyTorch operator, and the derivatives of the risk.

By Danskin's theorem the gradient of the risk is the worst-case weights. So the operator needs no
derivative of its own, and PyTorch's compiler and transforms treat it as one opaque step.
"""

from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor

from fdro._risk.risk import robust_weights, weighted_mean


def precise_dtype(losses: Tensor) -> torch.dtype:
    """In float16, weights near 1 / n would underflow before loss scaling could save them."""
    return torch.promote_types(losses.dtype, torch.float32)


@torch.library.custom_op("fdro::risk_and_weights", mutates_args=())
def risk_and_weights(
    losses: Tensor,
    labels: Tensor | None,
    rho: float | None,
    radius: float | None,
    share: float | None,
    k: float,
) -> tuple[Tensor, Tensor]:
    values = losses.detach().cpu().double().numpy()
    risk, weights = np.nan, np.full(values.size, np.nan)
    if np.isfinite(values).all():
        groups = None if labels is None else labels.cpu().numpy()
        weights = robust_weights(
            values, rho=rho, radius=radius, share=share, k=k, sample_group=groups
        )
        risk = weighted_mean(values, weights)
    return losses.new_tensor(risk), losses.new_tensor(weights, dtype=precise_dtype(losses))


@risk_and_weights.register_fake
def _shapes(losses: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    return losses.new_empty(()), losses.new_empty(losses.shape, dtype=precise_dtype(losses))


@risk_and_weights.register_vmap
def _one_by_one(info: Any, axes: tuple[int | None, ...], *arguments: Any) -> Any:
    columns = [
        [argument] * info.batch_size if axis is None else argument.unbind(axis)
        for argument, axis in zip(arguments, axes, strict=True)
    ]
    risks, weights = zip(*map(risk_and_weights, *columns), strict=True)
    return (torch.stack(risks), torch.stack(weights)), (0, 0)


# The compiler's front end cannot trace a function that defines `jvp`, but its back end can.
@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def with_gradient(losses: Tensor, risk: Tensor, gradient: Tensor) -> Tensor:
    """Join a value and its gradient, both known already, to the graph of the losses."""
    # A copy is saved, so that the caller may change the losses in place before `backward`.
    return _Risk.apply(losses.clone(), risk, gradient)  # type: ignore[no-untyped-call,no-any-return]


class _Risk(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(losses: Tensor, risk: Tensor, gradient: Tensor) -> Tensor:
        return risk.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        losses, _, gradient = inputs
        ctx.save_for_backward(losses, gradient)
        ctx.save_for_forward(losses, gradient)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        return upstream * _Gradient.apply(*ctx.saved_tensors), None, None  # type: ignore[no-untyped-call]

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Tensor) -> Tensor:
        gradient: Tensor = _Gradient.apply(*ctx.saved_tensors)  # type: ignore[no-untyped-call]
        return (gradient * tangent).sum().to(tangent.dtype)


class _Gradient(torch.autograd.Function):
    """The weights move with the losses; as constants they would give a wrong second derivative."""

    generate_vmap_rule = True

    @staticmethod
    def forward(losses: Tensor, gradient: Tensor) -> Tensor:
        return gradient.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> NoReturn:
        raise NotImplementedError("RobustLoss has no second derivative")

    jvp = backward
