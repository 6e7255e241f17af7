import itertools
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import fast
from fdro import robust_risk, robust_weights

torch = pytest.importorskip("torch")

from torch.func import grad, jacfwd, jacrev  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402

from fdro.torch import RobustLoss  # noqa: E402
from tests.fdro.torch.torch_rank import BAD_LOSSES, CUTS, LABELS, risk_and_gradient  # noqa: E402

# PyTorch's forward mode loads a part of PyTorch that is deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is:DeprecationWarning")

VALUES = np.random.default_rng(0).exponential(size=9)


@pytest.mark.parametrize("k", [-2, 0, 0.5, 1, 2, 3])
@pytest.mark.parametrize(
    "size", [{}, {"rho": 0}, {"radius": 0.05}, {"radius": 1.0}, {"temperature": 1}]
)
def test_value_and_finite_difference_gradient(k, size):
    loss, losses = RobustLoss(k=k, **size), torch.tensor(VALUES, requires_grad=True)
    assert loss(losses).item() == robust_risk(VALUES, k=k, **size)
    assert torch.autograd.gradcheck(lambda x: 3 * loss(x), losses, atol=1e-7, rtol=1e-6)


@pytest.mark.parametrize("size", [{"share": 0.3}, {"radius": np.inf}, {"radius": 0.1}])
@pytest.mark.parametrize(
    "groups", [None, torch.arange(9) % 4, list("abcdabcda"), np.array(list("abcdabcda"))]
)
def test_shares_and_groups(size, groups):
    loss, losses = RobustLoss(**size), torch.tensor(VALUES, requires_grad=True)
    expected = robust_risk(
        VALUES, sample_group=None if groups is None else np.arange(9) % 4, **size
    )
    assert loss(losses, sample_group=groups).item() == pytest.approx(expected, rel=1e-14)
    assert torch.autograd.gradcheck(lambda x: loss(x, groups), losses, check_forward_ad=True)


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


@pytest.mark.parametrize("overflow", [torch.inf, -torch.inf, torch.nan])
def test_a_gradient_scaler_skips_the_step_after_an_overflow(overflow):
    x = torch.nn.Parameter(torch.ones(3))
    optimiser, scaler = torch.optim.SGD([x], lr=1), torch.amp.GradScaler("cpu", init_scale=8)
    risk = RobustLoss()(x + torch.tensor([0, 1, overflow]))
    scaler.scale(risk).backward()
    scaler.step(optimiser)
    scaler.update()
    assert not risk.isfinite()
    assert (x.tolist(), scaler.get_scale()) == ([1, 1, 1], 4)


def test_the_losses_and_the_risk_may_change_in_place_before_backward():
    x = torch.tensor(VALUES, requires_grad=True)
    losses = x + 0
    risk = RobustLoss()(losses)
    losses.zero_()
    risk /= 2
    risk.backward()
    assert x.grad.tolist() == pytest.approx(robust_weights(VALUES) / 2)


@pytest.mark.parametrize("transform", [grad, jacrev, jacfwd])
def test_first_derivatives_by_torch_func(transform):
    gradient = transform(RobustLoss(rho=0.5))(torch.tensor([1.0, 2, 3, 4]))
    assert gradient.tolist() == pytest.approx([0.0823, 0.1941, 0.3059, 0.4177], abs=1e-4)


def test_vmap_over_losses_or_groups():
    loss, table = RobustLoss(radius=0.1), torch.tensor(VALUES).reshape(3, 3)
    gradients = torch.vmap(grad(loss), in_dims=1)(table)
    assert gradients.tolist() == [robust_weights(x, radius=0.1).tolist() for x in table.T.numpy()]
    groups = torch.tensor([[0, 0, 1], [0, 1, 1]])
    risks = torch.vmap(loss, in_dims=(None, 0))(table[0], groups)
    assert risks.tolist() == [loss(table[0], labels).item() for labels in groups]


def by_autograd(function):
    return lambda x: torch.autograd.functional.jacobian(function, x, create_graph=True)


@pytest.mark.parametrize(
    ("outer", "inner"),
    [(by_autograd, by_autograd), *itertools.product([jacrev, jacfwd], repeat=2)],
)
def test_a_second_derivative_is_refused_rather_than_wrong(outer, inner):
    with pytest.raises(NotImplementedError, match="second derivative"):
        outer(inner(lambda x: RobustLoss()(x**2)))(torch.tensor(VALUES))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_it_compiles_into_one_graph_for_any_batch_size(backend):
    torch.compiler.reset()
    loss = RobustLoss(radius=0.1, k=1)
    compiled = torch.compile(lambda x, g: loss(2 * x, g), backend=backend, fullgraph=True)
    for size, groups in [(9, None), (5, None), (6, torch.arange(6) % 3)]:
        x = torch.tensor(VALUES[:size], requires_grad=True)
        compiled(x, groups).backward()
        assert torch.equal(x.grad, grad(lambda x, g: loss(2 * x, g))(x, groups))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
@pytest.mark.parametrize("name", ["radius", "share", "temperature"])
def test_a_compiled_graph_follows_a_size_that_changes_at_each_step(backend, name):
    torch.compiler.reset()
    loss, losses = RobustLoss(**{name: 1}), torch.tensor(VALUES, requires_grad=True)
    compiled = torch.compile(loss, backend=backend, fullgraph=True)
    for size in np.linspace(0.05, 0.9, 12).tolist():
        setattr(loss, name, size)
        assert compiled(losses).item() == robust_risk(VALUES, **{name: size})


def test_an_exported_module_has_a_gradient():
    losses = torch.tensor(VALUES, requires_grad=True)
    exported = torch.export.export(RobustLoss(radius=0.1, k=1), (torch.ones(9).double(),)).module()
    exported(losses).backward()
    assert losses.grad.tolist() == robust_weights(VALUES, radius=0.1, k=1).tolist()


def test_a_traced_graph_does_not_freeze_the_weights():
    traced = make_fx(RobustLoss(radius=0.1))(torch.ones(9).double())
    assert traced(torch.tensor(VALUES)).item() == robust_risk(VALUES, radius=0.1)


def test_the_operator_is_kept_out_of_cuda_graphs():
    assert torch.Tag.cudagraph_unsafe in torch.ops.fdro.risk_and_weights.default.tags


def test_vmap_spoils_only_the_vector_that_overflowed():
    table = torch.tensor([[[1, 2, 3, 4.0], [1, 2, torch.inf, 4]]] * 2)
    risks = torch.vmap(torch.vmap(RobustLoss(share=0.5)))(table)
    np.testing.assert_array_equal(risks, [[3.5, np.nan]] * 2)


def test_groups_with_no_size_mean_the_worst_group():
    assert RobustLoss()(torch.tensor([1.0, 0, 0, 0]), sample_group=[0, 1, 1, 1]) == 1


def test_it_runs_in_inference_mode():
    with torch.inference_mode():
        assert RobustLoss()(torch.tensor(VALUES)).item() == robust_risk(VALUES)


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


@pytest.mark.parametrize(
    "groups",
    [
        3,
        [1],
        torch.ones(2, 1),
        ["a", None],
        torch.tensor([1, torch.nan]),
        list(zip(torch.ones(2), "aa", strict=True)),
    ],
)
def test_bad_groups_are_named(groups):
    with pytest.raises((TypeError, ValueError), match="sample_group"):
        RobustLoss()(torch.ones(2), groups)


@pytest.mark.parametrize(
    "options",
    [{"rho": 1, "radius": 1}, {"radius": -1}, {"k": 11}, {"share": 0}, {"share": [0.1, 0.2]}],
)
def test_bad_options_are_refused_at_construction(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        RobustLoss(**options)


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """What each of two gloo processes on loopback saw."""
    folder = tmp_path_factory.mktemp("gloo")
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command = [sys.executable, "-m", "tests.fdro.torch.torch_rank"]
    processes = [subprocess.Popen([*command, rank, folder], env=environment) for rank in "01"]
    try:
        assert [process.wait(timeout=240) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
            process.wait()
    return [
        json.loads((folder / f"{rank}.json").read_text()) | {"saved": folder / f"{rank}.pt"}
        for rank in "01"
    ]


def test_two_processes_equal_one_however_the_batch_is_split(ranks):
    expected = [risk_and_gradient(labels=labels) for _ in CUTS for labels in LABELS]
    for rank in ranks:
        np.testing.assert_allclose(rank["fits"], expected, rtol=1e-12)


def test_bad_losses_on_one_rank_raise_on_both(ranks):
    for rank in ranks:
        for error, message in zip(rank["errors"], BAD_LOSSES, strict=True):
            assert error.startswith(f"on rank 1, losses {message}")
        assert rank["groups on one rank"] == "sample_group must be given on every rank or on none"


def test_an_overflow_on_one_rank_spoils_the_gradient_on_both(ranks):
    assert all(np.isnan(rank["gradient after an overflow"]).all() for rank in ranks)


def test_copies_and_saved_modules_share_the_group(ranks):
    assert [rank["copies"] for rank in ranks] == [[1.0] * 4] * 2


def test_a_module_loads_without_its_group_and_says_what_to_do(ranks):
    loss = torch.load(ranks[0]["saved"], weights_only=False)
    with pytest.raises(RuntimeError, match="call init_process_group, or set its `group`"):
        loss(torch.ones(2))
    loss.group = None
    assert loss(torch.ones(2)) == 1
