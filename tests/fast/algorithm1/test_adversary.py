import copy
import pickle

import numpy as np
import pytest

from fast import Adversary, mirror_step

ENGINES = [
    {"engine": "dense"},
    {"engine": "bst", "delta": 0.1},
    {"engine": "lazy", "delta": 0.1},
    {"engine": "lazy", "k": 3, "delta": 0.1},
    {"engine": "lazy", "k": 0},
    {"engine": "lazy", "k": 1, "delta": 0.1},
    {"engine": "lazy"},
]
every_engine = pytest.mark.parametrize("options", ENGINES, ids=str)


@pytest.mark.parametrize(("k", "delta"), [(2, None), (3, None), (2, 0.1), (1, None)])
def test_auto_is_lazy(k, delta):
    assert Adversary(3, rho=1, k=k, delta=delta).engine == "lazy"


@every_engine
def test_it_starts_uniform_and_takes_mirror_steps(options):
    adversary = Adversary(4, rho=0.01, **options)
    ball = {"rho": 0.01, "k": options.get("k", 2), "delta": options.get("delta")}
    assert adversary.weights().tolist() == [0.25] * 4
    adversary.update(np.int32(2), np.float32(0.25))
    expected = mirror_step([0.25] * 4, [0, 0, 0.25, 0], **ball)
    assert expected[2] > 0.26
    assert adversary.weights() == pytest.approx(expected, rel=1e-12)
    assert adversary.weight(2) == pytest.approx(expected[2], rel=1e-12)
    assert adversary.total() == pytest.approx(expected.sum(), rel=1e-12)


@pytest.mark.heavy  # Without the compiler, a kernel returns NumPy's numbers.
@every_engine
def test_it_returns_plain_numbers(options):
    adversary = Adversary(4, rho=0.01, **options)
    adversary.update(np.int32(2), np.float32(0.25))
    returned = adversary.sample(), adversary.weight(0), adversary.total()
    assert [type(value) for value in returned] == [int, float, float]


@every_engine
def test_a_ball_of_radius_zero_holds_the_weights_still(options):
    adversary = Adversary(4, rho=0, **options)
    adversary.update(1, 5.0)
    assert adversary.weights().tolist() == [0.25] * 4


@every_engine
def test_the_weights_are_a_copy(options):
    adversary = Adversary(2, rho=1, **options)
    adversary.weights().fill(9)
    assert adversary.weights().tolist() == [0.5, 0.5]


@every_engine
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
def test_a_clone_goes_on_alike_and_apart(options, clone):
    def play(adversary):
        for _ in range(4):
            adversary.update(adversary.sample(), 0.1 * 9.0 ** (1 - options.get("k", 2)))
        return adversary.weights().tolist()

    original = Adversary(9, rho=0.02, seed=3, **options)
    before = play(original)
    twin = clone(original)
    after = play(twin)
    assert original.weights().tolist() == before != after
    assert play(original) == after


def test_the_seed_fixes_the_draws():
    def draws(seed):
        adversary = Adversary(1000, rho=1, k=1, seed=seed)
        return [adversary.sample() for _ in range(5)]

    assert draws(1) == draws(np.random.default_rng(1)) != draws(2)


@every_engine
@pytest.mark.parametrize(
    ("i", "gain", "error", "message"),
    [
        (0, np.nan, ValueError, "gain must be finite"),
        (0, -np.inf, ValueError, "gain must be finite"),
        (0, "1", TypeError, "gain must be a real number"),
        (3, 1.0, IndexError, r"i must lie in \[0, 3\), not 3"),
        (-1, 1.0, IndexError, "not -1"),
        (1.0, 1.0, TypeError, "i must be an integer, not float"),
    ],
)
def test_a_bad_update_changes_nothing(options, i, gain, error, message):
    adversary = Adversary(3, rho=1, **options)
    adversary.update(0, 0.01)
    before = adversary.weights().tolist()
    with pytest.raises(error, match=message):
        adversary.update(i, gain)
    assert adversary.weights().tolist() == before


def test_weight_checks_its_index():
    with pytest.raises(IndexError, match="not 3"):
        Adversary(3, rho=1, k=1).weight(3)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n": 0}, ValueError, "n must be at least 1"),
        ({"n": 2.0}, TypeError, "n must be an integer, not float"),
        ({"rho": -1}, ValueError, "rho must"),
        ({"k": 11}, ValueError, "k must"),
        ({"delta": 0}, ValueError, "delta must"),
        ({"seed": -1}, ValueError, "seed -1 cannot"),
        ({"seed": "a"}, TypeError, "seed 'a' cannot"),
        ({"engine": "tree"}, ValueError, "engine must be one of .*'auto', 'lazy'.*not 'tree'"),
        ({"engine": ["lazy"]}, ValueError, "engine must be one of"),
        ({"engine": "bst"}, ValueError, "'bst' serves k = 2 with a delta"),
        ({"engine": "bst", "k": 3, "delta": 0.1}, ValueError, "not k=3 .* use 'lazy'"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        Adversary(**{"n": 3, "rho": 1, **options})


def test_repr():
    assert (
        repr(Adversary(3, rho=1, k=0)) == "Adversary(3, rho=1.0, k=0.0, delta=None, engine='lazy')"
    )
