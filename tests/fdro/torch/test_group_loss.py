import io

import numpy as np
import pytest

from fdro import robust_risk

torch = pytest.importorskip("torch")

from fdro.torch import RobustGroupLoss  # noqa: E402

SIZES, MEANS = np.array([900, 90, 10]), np.array([0.5, 1.0, 2.0])
BATCH = torch.tensor([1.0, 2.0, 4.0]), torch.tensor([0, 1, 1])


@pytest.mark.parametrize("frequencies", [None, [1, 1, 1]])
@pytest.mark.parametrize(("radius", "k"), [(np.inf, 1), (0.1, 1), (0.1, 2), (0.1, 0)])
def test_the_weights_reach_the_worst_case_under_either_sampler(frequencies, radius, k):
    loss = RobustGroupLoss(SIZES, frequencies=frequencies, radius=radius, k=k, step=0.02)
    chances = SIZES / 1000 if frequencies is None else np.full(3, 1 / 3)
    for groups in np.random.default_rng(0).choice(3, size=(600, 512), p=chances):
        loss(torch.tensor(MEANS[groups]), groups)
    worst = robust_risk(MEANS, radius=radius, k=k, sample_weight=SIZES)
    assert loss.weights @ MEANS == pytest.approx(worst, rel=0.01)


def test_the_gradient_is_unbiased_even_if_a_group_is_missing_from_the_batch():
    loss, totals = RobustGroupLoss([3, 1]).eval(), np.zeros(2)
    for groups, chance in [([0, 0], 9 / 16), ([0, 1], 6 / 16), ([1, 1], 1 / 16)]:
        losses = torch.ones(2, requires_grad=True)
        loss(losses, groups).backward()
        totals += chance * np.bincount(groups, losses.grad, 2)
    assert totals == pytest.approx([0.5, 0.5])


def test_the_weights_rest_in_eval_mode_and_after_an_overflow():
    loss = RobustGroupLoss([1, 1]).eval()
    assert loss(*BATCH).item() == pytest.approx(7 / 3)
    losses = torch.tensor([1.0, torch.inf], requires_grad=True)
    loss.train()(losses, [0, 1]).backward()
    assert losses.grad.isnan().all()
    assert loss.weights.tolist() == [0.5, 0.5]


def test_training_resumes_exactly_from_a_saved_state():
    first, second, file = RobustGroupLoss([1, 1]), RobustGroupLoss([1, 1]), io.BytesIO()
    first(*BATCH)
    torch.save(first.half().state_dict(), file)
    file.seek(0)
    second.load_state_dict(torch.load(file))
    assert second(*BATCH) == first(*BATCH)
    assert second.weights.tolist() == first.weights.tolist() != [0.5, 0.5]
    with pytest.raises(ValueError, match="2 weights were saved, for 3 groups"):
        RobustGroupLoss(SIZES).load_state_dict(first.state_dict())


def test_a_weight_that_has_underflowed_recovers():
    loss = RobustGroupLoss([1, 1], step=1)
    loss(torch.tensor([1e4, 0]), [0, 1])
    loss(torch.tensor([0, 1e3]), [0, 1])
    assert loss.weights[1] > 0.99


@pytest.mark.parametrize("groups", [[0, 2], [-1, 0], [0.0, 1.0], ["a", "b"], [0], None])
def test_bad_groups_are_named_and_move_nothing(groups):
    loss = RobustGroupLoss([1, 1])
    with pytest.raises((TypeError, ValueError), match="sample_group"):
        loss(torch.tensor([1.0, 2.0]), groups)
    assert loss.weights.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    "options",
    [{"group_sizes": [1, 0]}, {"frequencies": [1]}, {"radius": -1}, {"k": 11}, {"step": -1}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        RobustGroupLoss(**{"group_sizes": [1, 1]} | options)
