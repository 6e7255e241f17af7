"""The robust risk as a PyTorch loss. It needs PyTorch: pip install torch."""

from collections.abc import Hashable, Sequence, Sized
from typing import cast

import numpy as np

try:
    import torch
    import torch.distributed as dist
except ModuleNotFoundError as error:
    error.add_note("fdro.torch needs PyTorch: pip install torch")
    raise

from fdro._weights.rows import checked_rows
from fdro._weights.size import Size
from fdro.torch._autograd import precise_dtype, risk_and_weights, with_gradient
from fdro.torch._distributed import SharedGroup, gather

__all__ = ["RobustLoss"]

Labels = torch.Tensor | np.ndarray | Sequence[Hashable]
RiskAndGradient = tuple[torch.Tensor, torch.Tensor]


class RobustLoss(torch.nn.Module):
    """Per-example losses in, their robust risk out: a replacement for `losses.mean()`.

    The result has the device and dtype of the losses, and its gradient is the worst-case weights.
    They are found on the CPU in float64, so each call waits for the device.

    Parameters
    ----------
    rho, radius, share : float, optional
        The size of the set, as in `fdro.robust_risk`, with n the size of the batch. Give one at
        most. Prefer `radius` or `share`, whose meaning does not change with that size.
    k : float from -10 to 10, default 2
        The divergence. It has no effect with a `share`.
    group : torch.distributed.ProcessGroup, optional
        Such as `torch.distributed.group.WORLD`, after `init_process_group`. Every rank must then
        call the loss, with a batch of any size, and gets the risk of all the ranks' losses.
        Gradients are multiplied by the number of ranks, so that the average taken by
        DistributedDataParallel equals the gradient in one process. Bad input on one rank raises
        on all. With None, the loss covers this process alone.

    Notes
    -----
    The risk is that of the batch. Accumulating gradients over small batches therefore minimises
    the mean of their risks, which is a smaller objective than the risk of them all. To get that,
    compute `fdro.robust_weights` of all the losses first, and accumulate their weighted sum.

    It works under `torch.func`, `torch.vmap` and `torch.compile(fullgraph=True)`. A second
    derivative raises `NotImplementedError`.

    With a `group`, it works under neither of the first two, and it breaks a compiled graph. It
    hangs under `DistributedDataParallel.join()`, so give a rank with no data left an empty batch.

    Examples
    --------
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
        share: float | None = None,
        k: float = 2.0,
        group: "dist.ProcessGroup | None" = None,
    ) -> None:
        super().__init__()
        Size(rho, radius, share, k)  # refuse a bad size now, not at the first batch
        self.rho, self.radius, self.share = (
            None if size is None else float(size) for size in (rho, radius, share)
        )
        self.k, self.group = float(k), group

    @property
    def group(self) -> "dist.ProcessGroup | None":
        """The process group. A copy of the module shares it, and a saved one finds WORLD again."""
        return None if self._shared is None else self._shared.group()

    @group.setter
    def group(self, group: "dist.ProcessGroup | None") -> None:
        self._shared = None if group is None else SharedGroup(group)

    def forward(self, losses: torch.Tensor, sample_group: Labels | None = None) -> torch.Tensor:
        """The robust risk of a batch.

        Parameters
        ----------
        losses : Tensor of shape (n,)
            Floating-point losses, as given by `reduction="none"`.
        sample_group : Tensor or sequence of n labels, optional
            The worst case then reweights the groups that occur in the batch. Labels may be
            anything hashable, but only a tensor can be compiled into one graph.

        Returns
        -------
        Tensor of shape ()
            If a loss is infinite or NaN, this and its gradient are NaN, so that a `GradScaler`
            skips the step.

        Examples
        --------
        >>> worst_group = RobustLoss(radius=float("inf"))
        >>> worst_group(torch.tensor([1.0, 2.0, 3.0, 4.0]), sample_group=["a", "b", "a", "b"])
        tensor(3.)
        """
        if self._shared is None:
            _check(losses, sample_group)
            risk, gradient = self._worst_case(losses.detach(), sample_group)
        else:
            risk, gradient = self._across_ranks(losses, sample_group)
        return cast(torch.Tensor, with_gradient(losses, risk, gradient))

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def _across_ranks(self, losses: torch.Tensor, sample_group: Labels | None) -> RiskAndGradient:
        def own_batch() -> tuple[np.ndarray, Labels | None]:
            _check(losses, sample_group)
            labels = (
                sample_group.tolist() if isinstance(sample_group, torch.Tensor) else sample_group
            )
            return losses.detach().cpu().double().numpy(), labels

        batches, labels = zip(*gather(own_batch, self.group, near=losses), strict=True)
        if len({part is None for part in labels}) > 1:
            raise ValueError("sample_group must be given on every rank or on none")
        all_labels = None if sample_group is None else [label for part in labels for label in part]
        risk, weights = self._worst_case(torch.from_numpy(np.concatenate(batches)), all_labels)
        start = sum(batch.size for batch in batches[: dist.get_rank(self.group)])
        gradient = len(batches) * weights[start : start + len(losses)]
        return risk.to(losses), gradient.to(losses.device, precise_dtype(losses))

    def _worst_case(self, losses: torch.Tensor, labels: Labels | None) -> RiskAndGradient:
        if len(losses) == 0:
            raise ValueError("losses must not be empty")
        if labels is not None and not isinstance(labels, torch.Tensor):
            labels = _numbered(labels)
        risk, weights = risk_and_weights(losses, labels, self.rho, self.radius, self.share, self.k)
        return risk, weights

    def extra_repr(self) -> str:
        size = f"rho={self.rho}, radius={self.radius}"
        return f"{size}, k={self.k}" if self.share is None else f"share={self.share}"


def _check(losses: object, labels: Labels | None) -> None:
    if not isinstance(losses, torch.Tensor) or not losses.is_floating_point():
        kind = losses.dtype if isinstance(losses, torch.Tensor) else type(losses).__name__
        raise TypeError(f"losses must be a floating-point tensor, not {kind}")
    if losses.ndim != 1:
        raise ValueError(
            f"losses must be one-dimensional, not of shape {tuple(losses.shape)}: compute them "
            'with reduction="none", then reduce every axis but the batch'
        )
    if labels is None:
        return
    if (
        getattr(labels, "ndim", 1) != 1
        or not isinstance(labels, Sized)
        or len(labels) != len(losses)
    ):
        raise ValueError(f"sample_group must have one label for each of the {len(losses)} losses")
    if isinstance(labels, list | tuple) and any(map(_holds_tensor, labels)):
        raise TypeError(
            "sample_group holds tensors, which hash by identity and so would each be a group: "
            "give one tensor of labels, or convert them with tolist()"
        )


def _holds_tensor(label: object) -> bool:
    parts = label if isinstance(label, tuple) else (label,)
    return any(isinstance(part, torch.Tensor) for part in parts)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _numbered(labels: Labels) -> torch.Tensor:
    return torch.tensor(checked_rows(len(labels), None, labels).groups)
