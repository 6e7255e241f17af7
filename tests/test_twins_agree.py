"""`fast` against `reference`, and both against answers computed with 60 digits."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import fast
import reference
from tests.calls import Call, well_scaled_calls

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text())
# What a cone solver's accuracy allows. The objective is flat at the optimum, so an error in it
# moves the weights by about its square root.
OBJECTIVE_TOLERANCE, WEIGHT_TOLERANCE = 1e-7, 1e-4
SOLVER_NUDGE = 1e-12  # a change in the input that a cone solver cannot see


def objective(call, p):
    """What the call maximises, per row and in units of its largest coefficient."""
    k, n = call.options["k"], call.counts.sum()
    z, penalty = call.arguments[0], 0.0
    if call.function != "worst_case":
        q = call.q(call.arguments[0])
        z = np.log(q) if k == 1 else (q ** (k - 1) - 1) / (k - 1)
        penalty = reference.divergence(p, k=k, sample_weight=call.counts) / n
    if call.function == "mirror_step":
        z = z + n ** (k - 1) * call.arguments[1]
    return (z @ p - penalty) / max(np.abs(z).max(), float(call.function != "worst_case"), 1e-300)


def regime(call, p):
    rho, k, delta = (call.options[name] for name in ("rho", "k", "delta"))
    binds = fast.divergence(p, k=k, sample_weight=call.counts) > rho * (1 - 1e-9)
    floored = call.q(p).min() <= (delta or 0) * (1 + 1e-12)
    return "simplex" if delta is None else "relaxed", bool(binds), bool(floored)


def test_fast_matches_reference_in_every_regime():
    seen, moved, refused, ill_posed = Counter(), [], [], []

    @settings(max_examples=6 * settings().max_examples)
    @given(well_scaled_calls())
    def compare(call):
        p = call.on(fast)
        try:
            expected = call.on(reference)
        except reference.SolverFailure:
            refused.append(call)
            return
        assert objective(call, p) == pytest.approx(
            objective(call, expected), rel=OBJECTIVE_TOLERANCE, abs=OBJECTIVE_TOLERANCE
        )
        binds = regime(call, p)[1]
        if call.function != "worst_case" or binds:  # otherwise the maximiser need not be unique
            error = call.error(p, expected)
            # Rows that nearly tie beyond the pole of g can trade weight freely.
            if error > WEIGHT_TOLERANCE:
                assert call.sensitivity(SOLVER_NUDGE) > WEIGHT_TOLERANCE, (
                    f"{error} apart on a well-posed problem"
                )
                ill_posed.append(call)
        seen[regime(call, p)] += 1
        moved.append(np.ptp(call.q(p)) > 0.01)

    compare()
    assert len(seen) == 8, f"of set, ball binding, floor hit, reached only {seen}"
    assert np.mean(moved) > 0.5, "uniform weights always agree"
    assert len(refused) <= 0.02 * len(moved)
    assert len(ill_posed) <= 0.001 * len(moved)


@pytest.mark.parametrize(("package", "tolerance"), [(fast, 1e-13), (reference, WEIGHT_TOLERANCE)])
def test_known_answers(package, tolerance):
    for vector in VECTORS:
        answer = getattr(package, vector["function"])(*vector["args"], **vector["options"])
        n, expected = np.size(answer), np.array(vector["expected"])
        assert n * answer == pytest.approx(n * expected, rel=tolerance, abs=tolerance), vector


def test_reference_stays_accurate_where_its_tight_tolerances_stall():
    counts = np.array([0.5, 2, 3, 1, 0.5, 2, 1, 2, 3])
    pull = np.array([-0.6, 3, 1, 2.8, 0, 1, -1, -2, -3])
    options = {"rho": 39.55, "k": 2.0, "delta": 0.5, "sample_weight": counts}
    call = Call("mirror_step", (counts / 15 * np.exp(pull / 2), pull / 15), options)
    assert call.error(call.on(reference), call.on(fast)) <= WEIGHT_TOLERANCE


@pytest.mark.parametrize("rho", [6, 11, 17, 23, 29, 34])
@pytest.mark.parametrize("k", [9.4, 10.0])
def test_reference_stays_accurate_for_a_loss_of_zero_on_the_floor(k, rho):
    losses = np.array([1, 1, 0, 3, -1, 0.7, 2, -3, -2.9, 0, -1])
    call = Call("worst_case", (losses,), {"rho": rho, "k": k, "delta": 1.0})
    assert call.error(call.on(reference), call.on(fast)) <= WEIGHT_TOLERANCE
