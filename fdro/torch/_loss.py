"""The robust risk of one batch."""

import numpy as np
import torch
import torch.distributed as dist

from fdro._weights.rows import checked_rows
from fdro._weights.size import Size
from fdro.torch import _device, _host
from fdro.torch._autograd import RiskAndWeights, is_eager, precise_dtype, with_gradient
from fdro.torch._checks import Labels, check_batch
from fdro.torch._distributed import SharedGroup, gather


class RobustLoss(torch.nn.Module):
    """Per-example losses in, their robust risk out: a replacement for `losses.mean()`.

    The result has the device and dtype of the losses, and its gradient is the worst-case weights.

    Parameters
    ----------
    rho, radius, share, temperature : float, optional
        The size of the set, as in `fdro.robust_risk`, with n the size of the batch. Give one at
        most. Prefer the last three, whose meaning does not change with that size. You may assign
        a new value between steps.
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

    On an accelerator, a share and the ball at k = 2 are computed there, with no wait for the host.
    Groups, a temperature, other k, and k = 2 on a device without float64 go to the CPU, so each
    call waits for the device and cannot be part of a CUDA graph.

    It works under `torch.func`, `torch.vmap`, `torch.compile(fullgraph=True)` and `torch.export`.
    A second derivative raises `NotImplementedError`.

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
        temperature: float | None = None,
        k: float = 2.0,
        group: "dist.ProcessGroup | None" = None,
    ) -> None:
        super().__init__()
        Size(rho, radius, share, k, temperature)  # refuse a bad size now, not at the first batch
        self.rho, self.radius, self.share, self.temperature = (
            None if size is None else float(size) for size in (rho, radius, share, temperature)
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
            The worst case then reweights the groups that occur in the batch. With no size, the
            risk is the worst group's mean. Labels may be anything hashable, but only a tensor can
            be compiled into one graph. For rare groups, see `RobustGroupLoss`.

        Returns
        -------
        Tensor of shape ()
            If a loss is infinite or NaN, this and its gradient are NaN, so that a `GradScaler`
            skips the step.

        Examples
        --------
        >>> worst_group = RobustLoss()
        >>> worst_group(torch.tensor([1.0, 2.0, 3.0, 4.0]), sample_group=["a", "b", "a", "b"])
        tensor(3.)
        """
        eager = is_eager(losses)
        if self._shared is not None:
            return with_gradient(losses, self._across_ranks(losses, sample_group), eager)
        check_batch(losses, sample_group)
        if not eager and torch.compiler.is_exporting():
            # An exported graph keeps only operators, so the gradient must be the operator's own.
            return self._worst_case(losses, sample_group, eager, may_stay=False).risk
        return with_gradient(losses, self._worst_case(losses.detach(), sample_group, eager), eager)

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def _across_ranks(self, losses: torch.Tensor, sample_group: Labels | None) -> RiskAndWeights:
        def own_batch() -> tuple[np.ndarray, Labels | None]:
            check_batch(losses, sample_group)
            labels = (
                sample_group.tolist() if isinstance(sample_group, torch.Tensor) else sample_group
            )
            return losses.detach().cpu().double().numpy(), labels

        batches, labels = zip(*gather(own_batch, self.group, near=losses), strict=True)
        if len({part is None for part in labels}) > 1:
            raise ValueError("sample_group must be given on every rank or on none")
        all_labels = None if sample_group is None else [label for part in labels for label in part]
        all_losses = torch.from_numpy(np.concatenate(batches))
        risk, weights = self._worst_case(all_losses, all_labels, eager=True)
        start = sum(batch.size for batch in batches[: dist.get_rank(self.group)])
        gradient = len(batches) * weights[start : start + len(losses)]
        return RiskAndWeights(risk.to(losses), gradient.to(losses.device, precise_dtype(losses)))

    def _worst_case(
        self, losses: torch.Tensor, labels: Labels | None, eager: bool, may_stay: bool = True
    ) -> RiskAndWeights:
        if losses.shape[0] == 0:
            raise ValueError("losses must not be empty")
        settings = _host.Settings(self.rho, self.radius, self.share, self.k, self.temperature)
        if labels is None and may_stay and not losses.is_cpu and _device.serves(losses, settings):
            return _device.worst_case(losses, settings)
        groups = labels if labels is None or isinstance(labels, torch.Tensor) else _numbered(labels)
        return (_host.worst_case if eager else _host.as_operator)(losses, groups, settings)

    def extra_repr(self) -> str:
        settings = {name: getattr(self, name) for name in _host.Settings._fields}
        return ", ".join(f"{name}={value}" for name, value in settings.items() if value is not None)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _numbered(labels: Labels) -> torch.Tensor:
    return torch.tensor(checked_rows(len(labels), None, labels).groups)
