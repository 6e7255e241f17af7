"""Group DRO with weights that persist between batches: Algorithm 1's adversary, over groups."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

import fast
from fast.internal import Vector, finite_number, finite_vector
from fdro._weights.size import NO_BALL, Size
from fdro.torch._autograd import precise_dtype
from fdro.torch._checks import Labels, check_batch


class RobustGroupLoss(torch.nn.Module):
    """Per-example losses and their groups in, the mean under the adversary's group weights out.

    Each batch gives an unbiased estimate of every group's mean loss: the sum of the group's losses
    over the number of its rows that a batch holds on average. In training mode the weights take a
    mirror step along those estimates. The result is the estimates' mean under the new weights.

    Parameters
    ----------
    group_sizes : array-like of shape (G,)
        The number of training rows in each group.
    frequencies : array-like of shape (G,), optional
        The chance that your sampler draws each group, up to a common factor. By default they are
        in proportion to the sizes. For balanced batches, give equal ones.
    radius : float, default inf
        The size of the f_k-divergence ball around the groups' proportions, where the weights
        start. If it is infinite, the objective is the worst group's mean, and they start equal.
    k : float from -10 to 10, default 1
        The divergence, which also shapes the step. At 1, a step multiplies each weight by
        exp(step x estimate).
    step : float, default 0.01
        The step size, which suits losses near 1.

    Attributes
    ----------
    weights : ndarray of shape (G,)
        The group weights, which sum to 1. They are saved in `state_dict()`. They do not move in
        `eval()` mode, or on a batch with a loss that is not finite.

    Notes
    -----
    The weights live on the CPU in float64, so each call waits for the device and breaks a compiled
    graph.

    Ranks do not communicate. Each moves its own weights on its own batches, and
    DistributedDataParallel averages their gradients. If all ranks draw from the same distribution,
    their weights follow the same drift with independent noise.

    Examples
    --------
    >>> loss = RobustGroupLoss([900, 100], frequencies=[1, 1], step=1)
    >>> loss(torch.tensor([1.0, 2.0]), sample_group=torch.tensor([0, 1]))
    tensor(1.7311)
    >>> loss.weights.round(4)
    array([0.2689, 0.7311])
    """

    def __init__(
        self,
        group_sizes: ArrayLike,
        *,
        frequencies: ArrayLike | None = None,
        radius: float = math.inf,
        k: float = 1.0,
        step: float = 0.01,
    ) -> None:
        super().__init__()
        Size(radius=radius, k=k)
        self.radius, self.k, self.step = float(radius), float(k), finite_number("step", step)
        if self.step < 0:
            raise ValueError(f"step must be at least 0, not {step}")
        proportions = _proportions("group_sizes", group_sizes)
        groups = proportions.size
        self._chances = (
            proportions if frequencies is None else _proportions("frequencies", frequencies)
        )
        if self._chances.size != groups:
            raise ValueError(f"frequencies must have {groups} entries, not {self._chances.size}")
        self._centre = np.full(groups, 1 / groups) if radius == math.inf else proportions
        self.weights = self._centre.copy()

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def forward(self, losses: torch.Tensor, sample_group: Labels) -> torch.Tensor:
        """The weighted mean of the groups' estimated losses.

        Parameters
        ----------
        losses : Tensor of shape (n,)
            Floating-point losses, as given by `reduction="none"`.
        sample_group : Tensor or sequence of n integers
            Each row's group, from 0 to G - 1.

        Returns
        -------
        Tensor of shape ()
            If a loss is infinite or NaN, this and its gradient are NaN, so that a `GradScaler`
            skips the step.
        """
        check_batch(losses, sample_group)
        if len(losses) == 0:
            raise ValueError("losses must not be empty")
        groups = _group_numbers(sample_group, self.weights.size)
        values = losses.detach().cpu().double().numpy()
        expected_rows = len(losses) * self._chances
        estimates = np.bincount(groups, values, self.weights.size) / expected_rows
        finite = np.isfinite(estimates).all()
        if finite and self.training:
            self.weights = fast.mirror_step(
                self.weights,
                self.step * estimates,
                rho=min(self.radius, NO_BALL),
                k=self.k,
                sample_weight=self._centre,
            )
        factors = (self.weights / expected_rows)[groups] * (1.0 if finite else math.nan)
        terms = losses * losses.new_tensor(factors, dtype=precise_dtype(losses))
        return terms.sum().to(losses.dtype)

    # A buffer would be rounded by .half(), and a small weight could then never recover.
    def get_extra_state(self) -> torch.Tensor:
        return torch.tensor(self.weights, device="cpu")

    def set_extra_state(self, state: Any) -> None:
        weights = finite_vector("the saved weights", state.cpu().double().numpy())
        if weights.size != self.weights.size:
            raise ValueError(f"{weights.size} weights were saved, for {self.weights.size} groups")
        self.weights = weights.copy()

    def extra_repr(self) -> str:
        return f"groups={self.weights.size}, radius={self.radius}, k={self.k}, step={self.step}"


def _proportions(name: str, amounts: Any) -> Vector:
    values = finite_vector(name, amounts.tolist() if isinstance(amounts, torch.Tensor) else amounts)
    if values.min() <= 0:
        raise ValueError(f"{name} must be positive, but holds {values.min():g}")
    return values / float(values.sum())


def _group_numbers(labels: Labels, groups: int) -> NDArray[np.integer]:
    numbers = labels.numpy(force=True) if isinstance(labels, torch.Tensor) else np.asarray(labels)
    if numbers.dtype.kind not in "iub" or numbers.ndim != 1:
        raise TypeError(f"sample_group must hold an integer for each row, not {numbers.dtype}")
    if (outside := (numbers < 0) | (numbers >= groups)).any():
        raise ValueError(f"sample_group must lie in 0 to {groups - 1}, not {numbers[outside][0]}")
    return numbers.astype(np.intp)
