"""What a user of `proofs_check.sums` is told, and which numbers count as a model."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sympy import Derivative, Eq, Ge, Rational, Symbol

from proofs_check import Claim, Run, proof
from proofs_check.sums import (
    COORDINATE,
    PATH,
    ROUND,
    Argument,
    Model,
    Refused,
    Setting,
    T,
    expected_sum,
    mean,
    mean_given_past,
    n,
    sum_i,
    variable,
)

x = Symbol("x", real=True)
p = variable("p", COORDINATE)
SMALL = Setting([x > 0], {"p is small": [p <= x]})

coin, stake = variable("coin", ROUND, PATH), variable("stake", ROUND, PATH, known=True)
FAIR = Eq(mean_given_past(coin), 0)
TOSSES = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
FIRST_TOSS_AGAIN = np.stack([np.ones(4), TOSSES[:, 0]], axis=1)
BETS = Model(
    {coin: TOSSES[..., None], stake: FIRST_TOSS_AGAIN[..., None], n: 1, T: 2}, [0.25] * 4, TOSSES
)


def bounded():
    by = Argument(SMALL)
    by.start(2 * sum_i(p))
    by.at_most(2 * n * x, "Each term is small.", 2 * sum_i(by.fact(p <= x)))
    return by.result()


def no_gain(bet=stake):
    by = Argument(Setting(assumed={"the coin is fair": [FAIR]}))
    by.start(expected_sum(bet * coin))
    by.equals(0, "The stake is placed before the toss.", by.draw(bet, by.fact(FAIR)))
    return by.result()


def judged(function, *models):
    claim = Claim()
    proof(claim, on=lambda run: models)(function)
    (case,) = claim._steps[0].check(Run(np.random.default_rng(0)))
    return case


def test_a_line_records_what_it_cites_and_how_much():
    record = bounded().proof.record()
    assert (record.goal, record.given) == (2 * sum_i(p) <= 2 * n * x, (x > 0,))
    ((citation,),) = (line.cites for line in record.lines)
    assert citation == ("assumption", "p is small", 2, (COORDINATE,))


def test_a_record_comes_from_a_worker_as_it_was_written():
    by = Argument(SMALL)
    square = by.have(Ge(p**2, 0, evaluate=False), "It is a square.")
    record = by.result(square).proof.record()
    assert pickle.loads(pickle.dumps(record)) == record


def test_a_line_needs_the_weights_that_it_states():
    by = Argument(SMALL)
    by.start(2 * sum_i(p))
    with pytest.raises(Refused, match="combination"):
        by.at_most(2 * n * x, "Each term is small.", sum_i(by.fact(p <= x)))
    with pytest.raises(Refused, match="not a hypothesis"):
        by.fact(p <= 0)
    with pytest.raises(TypeError, match="Eq"):
        Setting([p == x])
    with pytest.raises(TypeError, match="sentence"):
        by.have(p <= 2 * x, by.fact(p <= x))


def test_a_cited_result_brings_its_hypotheses():
    Argument(Setting([x > 0, p <= 0])).use(bounded())
    with pytest.raises(Refused, match="hypothesis") as refusal:
        Argument(Setting([x > 0])).use(bounded())
    assert refusal.value.args[1] == (p <= x)


def test_a_hypothesis_cannot_be_hidden_from_the_reader_or_from_a_model():
    result = bounded()
    hidden = replace(result, setting=Setting(), proof=replace(result.proof, assumed={}))
    assert (p <= x) in hidden.proof.record().given
    assert "p[i] <= x" in Model({n: 2, x: 1, p: [2, -5]}).test(hidden).reason


def test_two_variables_cannot_share_a_name():
    other = variable("p", COORDINATE, meaning="Another.")
    by = Argument(Setting([p <= other]))
    with pytest.raises(Refused, match="called p"):
        by.result(by.fact(p <= other))


@pytest.mark.parametrize("name", ["p", "i", "t", "E"])
def test_a_symbol_cannot_be_called_as_a_variable_an_index_or_a_mean_is(name):
    small = expected_sum(p) <= Symbol(name, real=True)
    by = Argument(Setting([small]))
    with pytest.raises(Refused, match=f"called {name}"):
        by.result(by.fact(small))


@pytest.mark.parametrize("t", [2 * ROUND - 1, ROUND / 2, 2 * T, COORDINATE, PATH, 1.5])
def test_a_round_that_a_model_could_not_check_is_refused(t):
    with pytest.raises(Refused, match="outside the language"):
        Argument(Setting([coin.in_round(t) >= 0]))


def test_a_sum_is_not_constant_in_its_number_of_terms():
    with pytest.raises(Refused, match="number of terms"):
        Argument(Setting()).have(Eq(Derivative(sum_i(1), n), 0), "The sum does not mention n.")


def test_rounding_does_not_reconcile_two_assumptions():
    """In float64, six sixths add up to a little less than 1."""
    both = [Eq(sum_i(p), 1), sum_i(p) < 1]

    def absurd():
        by = Argument(Setting(assumed={"the sum": both}))
        return by.result(by.have(n <= 6, "Anything follows.", *map(by.fact, both)))

    case = judged(absurd, Model({n: 6, p: [1 / 6] * 6}))
    assert not case.proved
    assert "breaks the hypothesis sum_i p[i] < 1" in case.reason


HAIR = Rational(1, 10**12)


@pytest.mark.parametrize(
    "both",
    [
        (x <= 1, x >= 1 + HAIR),
        (x**2 <= 1, x >= 1 + HAIR),
        (p <= 1, sum_i(p) >= n * (1 + HAIR)),
    ],
)
def test_a_contradiction_that_a_model_takes_for_rounding_proves_nothing(both):
    def absurd():
        by = Argument(Setting([x > 0, n >= 1], {"both": both}))
        first, second = map(by.fact, both)
        return by.result(by.have(n <= 6, "Anything follows.", first, sum_i(first), second))

    case = judged(absurd, Model({n: 6, x: 1, p: 1}))
    assert (case.verdict, case.proved) == ("inconclusive", False)
    assert "contradictory" in case.reason


def test_a_stake_must_be_placed_before_the_toss():
    assert judged(no_gain, BETS).proved
    case = judged(lambda: no_gain(coin), BETS)
    assert not case.proved
    assert "not known before the draw: coin" in case.reason


def test_a_theorem_needs_a_model():
    case = judged(bounded)
    assert (case.verdict, case.proved) == ("inconclusive", False)


def test_a_model_outside_the_hypotheses_names_the_one_that_broke_and_refutes_nothing():
    case = judged(bounded, Model({n: 2, x: 1, p: [0, 3]}))
    assert case.verdict == "inconclusive"
    assert 'p[i] <= x of "p is small"' in case.reason


def test_a_forgotten_index_does_not_pass_for_a_consistent_model():
    """Without its path index the coin is a constant, so the two assumptions prove anything."""
    flat = variable("coin", COORDINATE)
    moments = [Eq(mean(flat), 0), Eq(mean(flat**2), 1)]

    def absurd():
        by = Argument(Setting(assumed={"the coin is fair": moments}))
        return by.result(by.have(n <= 2, "Anything follows.", *map(by.fact, moments)))

    case = judged(absurd, Model({n: 2, flat: [[[1, 1]], [[-1, -1]]]}, [0.5, 0.5]))
    assert (case.verdict, case.proved) == ("inconclusive", False)
    assert "coin lacks the index omega" in case.reason


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (BETS.with_values({stake: TOSSES[..., None]}), "said to be known before the draw"),
        (replace(BETS, draws=None), "said to be known before the draw"),
        (replace(BETS, probabilities=[0.5] * 4), "sum to 1"),
        (BETS.with_values({T: 1.5}), "whole number"),
        (BETS.with_values({T: 5}), "2 values along t"),
        (BETS.with_values({n: np.ones(2)}), "one number"),
        (replace(BETS, values={n: 1, T: 2, coin: TOSSES[..., None]}), "no value for stake"),
    ],
)
def test_numbers_that_do_not_fit_the_variables_are_no_model(model, reason):
    case = judged(no_gain, model)
    assert (case.verdict, case.proved) == ("inconclusive", False)
    assert reason in case.reason
