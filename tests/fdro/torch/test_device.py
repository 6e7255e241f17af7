"""The route that an accelerator takes: its answers on the CPU, and its graph on `meta` tensors."""

import numpy as np
import pytest

from fdro import robust_risk, robust_weights
from fdro.testing import check

torch = pytest.importorskip("torch")

from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402

from fdro.torch import RobustLoss, _device  # noqa: E402
from fdro.torch._host import Settings  # noqa: E402


def on_device(losses, rho=None, radius=None, share=None):
    return _device.worst_case(torch.tensor(losses), Settings(rho, radius, share, 2.0, None))


@pytest.mark.heavy
@pytest.mark.parametrize("size", ["rho", "share"])
def test_the_testbed_passes_its_weights(size):
    def weights(losses, value):
        return on_device(losses, **{size: value}).weights.numpy()

    result = check(weights, "worst_case", size=size, k=2, tol=1e-9)
    assert result.passed, result


@pytest.mark.parametrize(
    "losses",
    [[3.0], [1.0, 1, 1], [-1e308, 1e308, 0], [-1.0, 0, 1e-200, 3e-200], [1, 1 + 2.0**-52, 1, 0]],
)
@pytest.mark.parametrize(
    "size", [{}, {"rho": 0}, {"radius": 0.3}, {"radius": np.inf}, {"share": 1}, {"share": 1e-300}]
)
def test_it_agrees_with_the_host_at_the_extremes(losses, size):
    losses = np.array(losses)
    risk, weights = on_device(losses, **size)
    assert weights.numpy() == pytest.approx(robust_weights(losses, **size), abs=1e-12)
    assert risk.item() == pytest.approx(robust_risk(losses, **size), abs=1e-12 * abs(losses).max())


@pytest.mark.parametrize("size", [{}, {"share": 0.5}])
@pytest.mark.parametrize("overflow", [np.inf, -np.inf, np.nan])
def test_a_loss_that_is_not_finite_spoils_everything(size, overflow):
    assert all(part.isnan().all() for part in on_device([1.0, overflow, 2.0], **size))


@pytest.mark.parametrize(
    ("size", "stays"), [({"share": 0.1}, True), ({"radius": 0.1}, True), ({"k": 1}, False)]
)
def test_a_share_and_chi_square_never_visit_the_host(size, stays):
    """A `meta` tensor has no values, so reading one back would raise."""

    def risk_and_gradient(losses):
        risk = RobustLoss(**size)(losses)
        return risk, *torch.autograd.grad(risk, losses)

    losses = torch.empty(256, device="meta", dtype=torch.bfloat16, requires_grad=True)
    risk, gradient = risk_and_gradient(losses)
    assert (risk.dtype, gradient.shape, gradient.is_meta) == (torch.bfloat16, (256,), True)
    assert ("fdro" not in make_fx(risk_and_gradient)(losses).code) == stays


@pytest.mark.parametrize("name", ["radius", "share"])
def test_it_compiles_into_one_graph_while_its_size_changes(name):
    torch.compiler.reset()
    loss, losses = RobustLoss(**{name: 1}), torch.empty(9, device="meta", requires_grad=True)
    compiled = torch.compile(loss, backend="aot_eager", fullgraph=True)
    for size in np.linspace(0.05, 0.9, 12).tolist():
        setattr(loss, name, size)
        assert compiled(losses).shape == ()
