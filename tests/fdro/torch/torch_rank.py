"""One of the two processes of test_torch.py: python -m tests.fdro.torch.torch_rank RANK FOLDER."""

import copy
import json
import sys
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import AveragedModel

from fdro.torch import RobustLoss

ROWS = 12
CUTS = [6, 1, 9, 0]  # rank 0 holds the rows before the cut
LABELS = [None, torch.arange(ROWS) // 5, list("abc" * 4)]
BAD_LOSSES = {
    "must be one-dimensional": torch.tensor(1.0),
    "must be a floating-point tensor": [1.0],
}


def risk_and_gradient(rows=slice(None), group=None, labels=None):
    torch.manual_seed(0)
    X, y = torch.randn(ROWS, 3).double(), torch.randn(ROWS).double()
    model = torch.nn.Linear(3, 1).double()
    wrapped = model if group is None else DistributedDataParallel(model)
    losses = (wrapped(X[rows])[:, 0] - y[rows]) ** 2
    risk = RobustLoss(radius=0.2, k=1, group=group)(
        losses, None if labels is None else labels[rows]
    )
    risk.backward()
    return [risk.item(), model.bias.grad.item(), *model.weight.grad[0].tolist()]


def error_from(losses, labels=None):
    try:
        RobustLoss(group=dist.group.WORLD)(losses, labels)
    except (TypeError, ValueError) as error:
        return str(error)
    return "no error"


def risks_by_copies(rank, path):
    """Each is 1, the worse of the two ranks' losses, only if the copy still sees both ranks."""
    loss = RobustLoss(share=0.5, group=dist.group.WORLD)
    torch.save(loss, path)
    copies = [copy.deepcopy(loss), AveragedModel(loss), torch.load(path, weights_only=False)]
    copies.append(copy.deepcopy(RobustLoss(share=0.5, group=dist.new_group([0, 1]))))
    return [one(torch.tensor([float(rank)])).item() for one in copies]


def gradient_after_an_overflow(rank):
    losses = torch.tensor([1.0, torch.inf if rank else 2.0], requires_grad=True)
    RobustLoss(group=dist.group.WORLD)(losses).backward()
    return losses.grad.tolist()


def main(rank, folder):
    store = dist.FileStore(str(folder / "store"), 2)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=timedelta(0, 120))
    # The errors come first, so the fits also show that the ranks are still in step.
    parts = [slice(cut, None) if rank else slice(cut) for cut in CUTS]
    world = dist.group.WORLD
    seen = {
        "errors": [error_from(bad if rank else torch.ones(2)) for bad in BAD_LOSSES.values()],
        "groups on one rank": error_from(torch.ones(2), [0, 1] if rank else None),
        "gradient after an overflow": gradient_after_an_overflow(rank),
        "copies": risks_by_copies(rank, folder / f"{rank}.pt"),
        "fits": [risk_and_gradient(rows, world, labels) for rows in parts for labels in LABELS],
    }
    (folder / f"{rank}.json").write_text(json.dumps(seen))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
