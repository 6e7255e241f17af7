"""What `RobustLoss` needs from torch.distributed."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import torch
import torch.distributed as dist

Batch = TypeVar("Batch")


class SharedGroup:
    """Holds a process group, which can itself be neither copied nor pickled."""

    def __init__(self, group: "dist.ProcessGroup") -> None:
        self._group: dist.ProcessGroup | None = group
        self._is_world = group is dist.group.WORLD

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_group": None}

    def group(self) -> "dist.ProcessGroup":
        group = dist.group.WORLD if self._group is None and self._is_world else self._group
        if group is None:
            raise RuntimeError(
                "this RobustLoss was saved with a process group, which did not survive: "
                + ("call init_process_group, or " if self._is_world else "")
                + "set its `group` to a process group or to None"
            )
        return group


def gather(
    own_batch: Callable[[], Batch], group: "dist.ProcessGroup | None", near: object
) -> list[Batch]:
    """Every rank's `own_batch()`, sent by way of the device of the tensor `near`.

    An error is sent in place of a batch, because raising it at once would hang the other ranks.
    """
    own: Batch | Exception
    try:
        own = own_batch()
    except (TypeError, ValueError) as error:
        own = type(error)(f"on rank {dist.get_rank(group)}, {error}")
    batches: list[Any] = [None] * dist.get_world_size(group)
    # NCCL sends objects from the current GPU, which is the first on every rank unless it was set.
    gpu = near.device if isinstance(near, torch.Tensor) and near.is_cuda else -1  # -1: no change
    with torch.cuda.device(gpu):
        dist.all_gather_object(batches, own, group=group)
    for batch in batches:
        if isinstance(batch, Exception):
            raise batch
    return batches
