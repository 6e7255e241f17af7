"""Ctrl-C, raised before each bytecode of a change in turn, leaves it either done or not begun."""

import copy
import itertools
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import fast
from fast import Adversary, RiskTree, mirror_step, worst_case

TRACED = tuple(str(Path(fast.__file__).parent / folder) for folder in ("_trees", "_algorithm1"))
pytestmark = pytest.mark.heavy  # A kernel is atomic only when it is compiled.


def interrupted_copies(original, change):
    """Copies of `original`, on which `change` was interrupted later and later."""
    change(copy.copy(original))  # compiles
    for delay in itertools.count():
        twin, ticks, tracer = copy.copy(original), itertools.count(), sys.gettrace()

        def trace(frame, event, argument, ticks=ticks, delay=delay):
            frame.f_trace_opcodes = True
            if event == "opcode" and next(ticks) == delay:
                raise KeyboardInterrupt
            return trace if frame.f_code.co_filename.startswith(TRACED) else None

        sys.settrace(trace)
        try:
            with suppress(KeyboardInterrupt):
                change(twin)
        finally:
            sys.settrace(tracer)
        yield twin
        if next(ticks) <= delay:
            assert delay > 10
            return


@pytest.mark.parametrize(
    "change",
    [
        lambda tree: tree.update(new=7.0),
        lambda tree: tree.update({1: 9.0}),
        lambda tree: tree.pop(1),
        lambda tree: tree.clear(),
    ],
    ids=["add", "replace", "delete", "clear"],
)
@pytest.mark.parametrize("ask_first", [False, True])
def test_a_risk_tree_agrees_with_its_items(change, ask_first):
    before, after = RiskTree([1.0, 2.0, 4.0]), RiskTree([1.0, 2.0, 4.0])
    change(after)
    for tree in interrupted_copies(before, change):
        assert dict(tree) in (dict(before), dict(after))
        if ask_first and tree:
            assert tree.risk(rho=0) == pytest.approx(np.mean(list(tree.values())))
        expected = {**tree, "a": 3.0, "b": 8.0}
        tree.update(a=3.0, b=8.0)
        losses = np.array(list(expected.values()))
        assert dict(tree) == expected
        assert tree.risk(rho=0.5) == pytest.approx(worst_case(losses, rho=0.5) @ losses)


@pytest.mark.parametrize("gain", [0.01, 1e95], ids=["quick step", "dense step"])
@pytest.mark.parametrize(
    ("engine", "k", "delta"),
    [("dense", 2, None), ("bst", 2, 0.1), ("lazy", 2, None), ("lazy", 2, 0.1), ("lazy", 1, None)],
)
def test_an_adversary_goes_on_from_whole_weights(engine, k, delta, gain):
    ball = {"rho": 0.5, "k": k, "delta": delta}
    original = Adversary(3, engine=engine, **ball)
    original.update(1, 0.1)
    outcomes = original.weights(), mirror_step(original.weights(), [gain, 0, 0], **ball)
    for adversary in interrupted_copies(original, lambda twin: twin.update(0, gain)):
        p = adversary.weights()
        assert min(np.abs(p - outcome).max() for outcome in outcomes) < 1e-12
        adversary.update(2, 0.05)
        assert np.abs(adversary.weights() - mirror_step(p, [0, 0, 0.05], **ball)).max() < 1e-12
