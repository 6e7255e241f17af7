"""The robust risk as a PyTorch loss. It needs PyTorch: pip install torch."""

from typing import Any, NoReturn, cast

import numpy as np

from fast import worst_case
from fast.internal import Vector, checked_k, finite_vector
from fdro._radius import resolve_rho
from fdro._risk import weighted_mean

try:
    import torch
    import torch.distributed as dist
except ModuleNotFoundError as error:
    error.add_note("fdro.torch needs PyTorch: pip install torch")
    raise

__all__ = ["RobustLoss"]


class RobustLoss(torch.nn.Module):
    """Per-example losses in, their robust risk out: a replacement for `losses.mean()`.

    The result has the device and dtype of the losses, and its gradient is the worst-case weights.
    They are found on the CPU in float64, so each call waits for the device. Second derivatives
    raise an error. The risk of a minibatch is on average a little below that of the whole data.

    Parameters
    ----------
    rho, radius, k
        As in `fdro.robust_risk`, with n the size of the batch. Prefer `radius`, whose meaning
        does not change with that size.
    group
        A process group, such as `torch.distributed.group.WORLD` after `init_process_group`.
        Every rank must then call the loss, with a batch of any size, and gets the risk of all the
        ranks' losses. Gradients are multiplied by the number of ranks, so that the average taken
        by DistributedDataParallel equals the gradient in one process. Bad input on one rank
        raises on all. With None, the loss covers this process alone.

    >>> losses = torch.tensor([1.0, 2.0, 3.0, 4.0], requires_grad=True)
    >>> RobustLoss(rho=0.5)(losses).backward()
    >>> losses.grad
    tensor([0.0823, 0.1941, 0.3059, 0.4177])
    """

    def __init__(
        self,
        *,
        rho: float | None = None,
        radius: float | None = None,
        k: float = 2.0,
        group: "dist.ProcessGroup | None" = None,
    ) -> None:
        super().__init__()
        resolve_rho(rho, radius, 1)  # refuse a bad size now, not at the first batch
        self.rho, self.radius, self.k, self.group = rho, radius, checked_k(k), group

    # torch.compile would otherwise trace the search and rewrite its NumPy calls.
    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def forward(self, losses: torch.Tensor) -> torch.Tensor:
        if self.group is None:
            batches, rank = [_as_vector(losses)], 0
        else:
            batches, rank = _gather(losses, self.group), dist.get_rank(self.group)
        values = np.concatenate(batches)
        weights = worst_case(values, rho=resolve_rho(self.rho, self.radius, values.size), k=self.k)
        start = sum(batch.size for batch in batches[:rank])
        gradient = len(batches) * weights[start : start + batches[rank].size]
        risk = weighted_mean(values, weights)
        return cast(torch.Tensor, _Risk.apply(losses, risk, gradient))  # type: ignore[no-untyped-call]

    def extra_repr(self) -> str:
        return f"rho={self.rho}, radius={self.radius}, k={self.k}"


def _as_vector(losses: object) -> Vector:
    if not isinstance(losses, torch.Tensor) or not losses.is_floating_point():
        kind = losses.dtype if isinstance(losses, torch.Tensor) else type(losses).__name__
        raise TypeError(f"losses must be a floating-point tensor, not {kind}")
    if losses.ndim != 1:
        raise ValueError(
            f"losses must be one-dimensional, not of shape {tuple(losses.shape)}: compute them "
            'with reduction="none", then reduce every axis but the batch'
        )
    values = losses.detach().cpu().double().numpy()
    # One rank's batch may be empty.
    return finite_vector("losses", values) if values.size else values


def _gather(losses: object, group: "dist.ProcessGroup") -> list[Vector]:
    """Every rank's losses. An error is sent in their place: raising it would hang the others."""
    own: Vector | Exception
    try:
        own = _as_vector(losses)
    except (TypeError, ValueError) as error:
        own = type(error)(f"on rank {dist.get_rank(group)}, {error}")
    batches: list[Any] = [None] * dist.get_world_size(group)
    dist.all_gather_object(batches, own, group=group)
    for batch in batches:
        if isinstance(batch, Exception):
            raise batch
    return batches


class _Risk(torch.autograd.Function):
    """Joins a value and a gradient, both known already, to the graph of the losses."""

    @staticmethod
    def forward(ctx: Any, losses: torch.Tensor, risk: float, gradient: Vector) -> torch.Tensor:
        # In float16, weights near 1 / n would underflow before loss scaling could save them.
        dtype = torch.promote_types(losses.dtype, torch.float32)
        ctx.save_for_backward(losses, torch.as_tensor(gradient, dtype=dtype, device=losses.device))
        return losses.new_tensor(risk)

    @staticmethod
    def backward(ctx: Any, upstream: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        gradient = _Gradient.apply(*ctx.saved_tensors)  # type: ignore[no-untyped-call]
        return upstream * gradient, None, None


class _Gradient(torch.autograd.Function):
    """The weights move with the losses; as constants they would give a wrong second derivative."""

    @staticmethod
    def forward(ctx: Any, losses: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, upstream: torch.Tensor) -> NoReturn:
        raise NotImplementedError("RobustLoss has no second derivative")
