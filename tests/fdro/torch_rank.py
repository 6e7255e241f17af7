"""One of the two processes of test_torch.py: python -m tests.fdro.torch_rank RANK FOLDER."""

import json
import sys
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from fdro.torch import RobustLoss

ROWS = 12
CUTS = [6, 1, 9, 0]  # rank 0 holds the rows before the cut
BAD_LOSSES = {
    "must be finite": torch.tensor([1.0, torch.nan]),
    "must be one-dimensional": torch.tensor(1.0),
    "must be a floating-point tensor": [1.0],
}


def risk_and_gradient(rows=slice(None), group=None):
    torch.manual_seed(0)
    X, y = torch.randn(ROWS, 3).double(), torch.randn(ROWS).double()
    model = torch.nn.Linear(3, 1).double()
    wrapped = model if group is None else DistributedDataParallel(model)
    risk = RobustLoss(radius=0.2, k=1, group=group)((wrapped(X[rows])[:, 0] - y[rows]) ** 2)
    risk.backward()
    return [risk.item(), model.bias.grad.item(), *model.weight.grad[0].tolist()]


def error_from(losses):
    try:
        RobustLoss(group=dist.group.WORLD)(losses)
    except (TypeError, ValueError) as error:
        return str(error)
    return "no error"


def main(rank, folder):
    store = dist.FileStore(str(folder / "store"), 2)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=timedelta(0, 120))
    # The errors come first, so the fits also show that the ranks are still in step.
    errors = [error_from(bad if rank else torch.ones(2)) for bad in BAD_LOSSES.values()]
    parts = [slice(cut, None) if rank else slice(cut) for cut in CUTS]
    fits = [risk_and_gradient(rows, dist.group.WORLD) for rows in parts]
    (folder / f"{rank}.json").write_text(json.dumps({"errors": errors, "fits": fits}))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
