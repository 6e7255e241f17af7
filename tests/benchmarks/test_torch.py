"""The PyTorch losses: their cost beside `.mean()`, and the worst group's error on Adult."""

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

torch = pytest.importorskip("torch")

from fdro.torch import RobustGroupLoss, RobustLoss  # noqa: E402

WHITE, FEMALE = 66, 71  # columns of a9a
BATCH, STEPS, SEEDS = 32, 5000, 3


@pytest.mark.parametrize(
    "size", [*({"radius": 0.1, "k": k} for k in (0, 1, 2)), {"share": 0.1}], ids=str
)
def test_a_loss_with_its_gradient(size, time_ratio, figure):
    losses = torch.tensor(np.random.default_rng(0).exponential(size=256)).float().requires_grad_()

    def steps(reduce):
        return lambda: [reduce(losses).backward() for _ in range(5)]

    loss = RobustLoss(**size)
    ratio = time_ratio(steps(loss), steps(torch.mean), rounds=500)
    figure(f"`{loss}` with its gradient, n = 256: time over `.mean()`", ratio, at_most=2.5)


def with_groups(path):
    """The eight groups are by race (white or not), sex and label."""
    X, y = load_svmlight_file(path, n_features=123)
    X, y = torch.tensor(X.toarray()).float(), torch.tensor(y > 0).float()
    return X, y, (4 * X[:, WHITE] + 2 * X[:, FEMALE] + y).long()


def worst_error(train, test, loss_for, balanced, seed):
    (X, y, groups), _ = train, torch.manual_seed(seed)
    sizes = groups.bincount()
    loss = loss_for(sizes, torch.ones(8) if balanced else None)
    net = torch.nn.Sequential(torch.nn.Linear(123, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
    optimiser = torch.optim.SGD(net.parameters(), lr=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    chances = 1 / sizes[groups] if balanced else torch.ones(len(y))
    for rows in torch.multinomial(chances, BATCH * STEPS, replacement=True).split(BATCH):
        losses = torch.nn.functional.softplus((1 - 2 * y[rows]) * net(X[rows])[:, 0])
        optimiser.zero_grad()
        loss(losses, groups[rows]).backward()
        optimiser.step()
        schedule.step()
    X, y, groups = test
    wrong = (net(X)[:, 0] > 0) != y
    return (groups.bincount(wrong.float()) / groups.bincount()).max().item()


LOSSES = {
    "the mean": lambda sizes, frequencies: lambda losses, groups: losses.mean(),
    "`RobustLoss`": lambda sizes, frequencies: RobustLoss(),
    "`RobustGroupLoss`": lambda sizes, frequencies: RobustGroupLoss(sizes, frequencies=frequencies),
}


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("name", LOSSES)
def test_the_worst_group_on_adult(name, balanced, request, figure):
    paths = [request.config.getoption(option) for option in ("--adult", "--adult-test")]
    if None in paths:
        pytest.skip("it needs --adult and --adult-test")
    train, test = map(with_groups, paths)
    errors = [worst_error(train, test, LOSSES[name], balanced, seed) for seed in range(SEEDS)]
    figure(
        f"Worst group's test error in per cent: {name}, {'balanced' if balanced else 'uniform'}",
        100 * np.mean(errors),
        at_most=26 if "Group" in name else None,
        accuracy=f"{100 * min(errors):.1f} to {100 * max(errors):.1f} over {SEEDS} seeds",
    )
