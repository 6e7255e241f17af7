import json
import os
import subprocess
import sys

import numpy as np
import pytest

import fast
from fdro import robust_risk

torch = pytest.importorskip("torch")

from fdro.torch import RobustLoss  # noqa: E402
from tests.fdro.torch_rank import BAD_LOSSES, CUTS, risk_and_gradient  # noqa: E402

VALUES = np.random.default_rng(0).exponential(size=9)


@pytest.mark.parametrize("k", [-2, 0, 0.5, 1, 2, 3])
@pytest.mark.parametrize("size", [{}, {"rho": 0}, {"radius": 0.05}, {"radius": 1.0}])
def test_value_and_finite_difference_gradient(k, size):
    loss, losses = RobustLoss(k=k, **size), torch.tensor(VALUES, requires_grad=True)
    assert loss(losses).item() == robust_risk(VALUES, k=k, **size)
    assert torch.autograd.gradcheck(lambda x: 3 * loss(x), losses, atol=1e-7, rtol=1e-6)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_the_result_has_the_dtype_of_the_losses(dtype):
    losses = torch.tensor([1, 2, 3, 4], dtype=dtype, requires_grad=True)
    risk = RobustLoss(rho=0.5)(losses)
    risk.backward()
    assert (risk.dtype, risk.shape) == (dtype, ())
    assert risk.item() == pytest.approx(2.5 + 5**0.5 / 4, rel=torch.finfo(dtype).eps)
    weights = fast.worst_case([1, 2, 3, 4], rho=0.5)
    assert losses.grad.tolist() == pytest.approx(weights, rel=torch.finfo(dtype).eps)


def test_loss_scaling_keeps_small_half_precision_gradients():
    losses = torch.ones(1_000_000, dtype=torch.float16, requires_grad=True)
    (1024 * RobustLoss()(losses)).backward()
    assert losses.grad[0].item() == pytest.approx(1024e-6, rel=1e-3)


def test_a_second_derivative_is_refused_rather_than_wrong():
    x = torch.tensor(VALUES, requires_grad=True)
    (gradient,) = torch.autograd.grad(RobustLoss()(x**2), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        gradient.sum().backward()


def test_it_runs_compiled_and_in_inference_mode():
    loss, losses = RobustLoss(k=1), torch.tensor(VALUES)
    compiled = torch.compile(lambda x: loss(2 * x), backend="eager")
    assert compiled(losses).item() == robust_risk(2 * VALUES, k=1)
    with torch.inference_mode():
        assert loss(2 * losses).item() == robust_risk(2 * VALUES, k=1)


@pytest.mark.parametrize(
    ("losses", "message"),
    [
        *((losses, message) for message, losses in BAD_LOSSES.items()),
        (torch.ones(0), "must not be empty"),
        (torch.ones(3, 1), r"must be one-dimensional, not of shape \(3, 1\)"),
        (torch.arange(3), "must be a floating-point tensor, not torch.int64"),
    ],
)
def test_bad_losses_are_named(losses, message):
    with pytest.raises((TypeError, ValueError), match=f"^losses {message}"):
        RobustLoss()(losses)


@pytest.mark.parametrize("options", [{"rho": 1, "radius": 1}, {"radius": -1}, {"k": 11}])
def test_bad_options_are_refused_at_construction(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        RobustLoss(**options)


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """What each of two gloo processes on loopback saw."""
    folder = tmp_path_factory.mktemp("gloo")
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, "-m", "tests.fdro.torch_rank"]
    processes = [subprocess.Popen([*command, rank, folder], env=environment) for rank in "01"]
    try:
        assert [process.wait(timeout=240) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
            process.wait()
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in "01"]


def test_two_processes_equal_one_however_the_batch_is_split(ranks):
    expected = np.tile(risk_and_gradient(), (len(CUTS), 1))
    for rank in ranks:
        np.testing.assert_allclose(rank["fits"], expected, rtol=1e-12)


def test_bad_losses_on_one_rank_raise_on_both(ranks):
    for rank in ranks:
        for error, message in zip(rank["errors"], BAD_LOSSES, strict=True):
            assert error.startswith(f"on rank 1, losses {message}")
