"""What both losses ask of a batch."""

from collections.abc import Hashable, Sequence, Sized

import numpy as np
import torch

Labels = torch.Tensor | np.ndarray | Sequence[Hashable]


def check_batch(losses: object, labels: Labels | None) -> None:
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
