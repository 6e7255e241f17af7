"""The derivatives of the risk. By Danskin's theorem, its gradient is the worst-case weights."""

from typing import Any, NamedTuple, NoReturn

import torch
from torch import Tensor


class RiskAndWeights(NamedTuple):
    risk: Tensor
    weights: Tensor  # in `precise_dtype`


def precise_dtype(losses: Tensor) -> torch.dtype:
    """In float16, weights near 1 / n would underflow before loss scaling could save them."""
    return torch.promote_types(losses.dtype, torch.float32)


def is_eager(losses: object) -> bool:
    """Whether this is a plain tensor, and no compiler, tracer or transform is watching."""
    return (
        not torch.compiler.is_compiling()
        and type(losses) is Tensor
        and not losses.is_meta
        and not torch._C._are_functorch_transforms_active()
        and not torch._C._len_torch_dispatch_stack()
        and not torch._C._is_tracing()
    )


def with_gradient(losses: Tensor, known: RiskAndWeights, eager: bool) -> Tensor:
    """Join a risk and its gradient, both known already, to the graph of the losses."""
    if eager:
        return _EagerRisk.apply(losses, known)  # type: ignore[no-untyped-call,no-any-return]
    return _traced_risk(losses, *known)  # type: ignore[no-any-return]


class _EagerRisk(torch.autograd.Function):
    """`_Risk` without what the transforms need, which costs more than the worst case itself."""

    @staticmethod
    def forward(ctx: Any, losses: Tensor, known: RiskAndWeights) -> Tensor:
        ctx.losses, ctx.weights = losses, known.weights  # only the losses' graph is used later
        return known.risk

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        if torch.is_grad_enabled():
            return upstream * Weights.apply(ctx.losses, ctx.weights), None  # type: ignore[no-untyped-call]
        return upstream * ctx.weights, None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, _: None) -> Tensor:
        weights: Tensor = Weights.apply(ctx.losses, ctx.weights)  # type: ignore[no-untyped-call]
        return (weights * tangent).sum().to(tangent.dtype)


# The compiler's front end cannot trace a function that defines `jvp`, but its back end can.
@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _traced_risk(losses: Tensor, risk: Tensor, gradient: Tensor) -> Tensor:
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
        return upstream * Weights.apply(*ctx.saved_tensors), None, None  # type: ignore[no-untyped-call]

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Tensor) -> Tensor:
        gradient: Tensor = Weights.apply(*ctx.saved_tensors)  # type: ignore[no-untyped-call]
        return (gradient * tangent).sum().to(tangent.dtype)


class Weights(torch.autograd.Function):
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
