"""The confidence intervals cover as often as they say.

Let the data be independent draws. With `bounds`, `fdro.confidence_interval` misses their mean at
most 5% of the time, even if it is asked again after every draw. On values that are all 0 or 1 it
does so at any one n, and so does `fdro.risk_interval`, on such values or with `bounds`. On other
data the coverage is asymptotic, and the checks bound it at the sizes that they run. The appendix
states none of this.

For each candidate mean, a gambler bets against it, and the candidate is rejected once the wealth is
large. That this wealth is a nonnegative martingale is proved. The step from there to the
guarantee is Ville's inequality, which is checked on discrete data by summing over all samples.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement, product
from math import exp, inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import special
from sympy import Eq, symbols

import fdro
from proofs_check import Cases, Claim, Run, at_most, mean_at_most, prove

claim = Claim(r"\mathbb{P}(\mathrm{low} \leq \mathrm{mean} \leq \mathrm{high}) \geq 0.95")

ALL_SAMPLES = "all samples"
RISK = 0.05

s, x, y, m, q, w = symbols("s x y m q w", real=True)


def factor(distance: Any, candidate: Any = m) -> Any:
    """What a stake s multiplies the wealth by, when a value lies this far from the bound."""
    return 1 - s + s * distance / candidate


@claim.step(faults={"a stake of twice the wealth": {"largest_stake": 2}})
def never_in_debt(run: Run, largest_stake: int = 1) -> Cases:
    """A gambler who stakes the share $s$ of the wealth $w$ on a distance $x$ is never in debt."""
    yield prove(w * factor(x) >= 0, given=[m > 0, w >= 0, x >= 0, s >= 0, s <= largest_stake])


@claim.step(faults={"a candidate of half the mean": {"divisor": 2}})
def fair_game(run: Run, divisor: int = 1) -> Cases:
    """If the candidate $m$ is the mean distance, the wealth does not grow on average.

    Here the distance is $x$ with probability $q$, and otherwise $y$. Every distribution of mean $m$
    is a mixture of such pairs of mean $m$.
    """
    expected = q * w * factor(x, m / divisor) + (1 - q) * w * factor(y, m / divisor)
    yield prove(expected <= w, given=[m > 0, Eq(q * x + (1 - q) * y, m)])


@claim.step(faults={"a negative stake": {"least_stake": -1}})
def falls_with_the_candidate(run: Run, least_stake: int = 0) -> Cases:
    """A larger candidate $y$ pays less, so the candidates that are rejected form an interval."""
    yield prove(factor(x, y) <= factor(x), given=[m > 0, y >= m, x >= 0, s >= least_stake])


def chances_of_a_miss(
    interval: Callable[[Any], Any], truths: Any, chances: Any, n: int, *, watched: bool = False
) -> Any:
    """For each row of `chances`, the exact probability that the interval misses its truth.

    The interval is given the count of each outcome among n draws. If it is `watched`, a miss after
    any of the draws counts.
    """
    outcomes, missed = range(chances.shape[1]), np.zeros(len(chances))
    # The chance of each sorted tuple of draws, along the paths that have had no miss.
    reached: dict[tuple[int, ...], Any] = {(): np.ones(len(chances))}
    for size in range(1, n + 1):
        before, reached = reached, {}
        for draws in combinations_with_replacement(outcomes, size):
            chance = np.zeros(len(chances))
            for last in set(draws):
                place = draws.index(last)
                chance += before[draws[:place] + draws[place + 1 :]] * chances[:, last]
            if watched or size == n:
                low, high = interval(np.bincount(draws, minlength=len(outcomes)))
                misses = (truths < low - 1e-12) | (truths > high + 1e-12)  # beyond rounding
                missed += chance * misses
                chance *= ~misses
            reached[draws] = chance
    return missed


def distributions(outcomes: int, steps: int) -> Any:
    """Probability vectors, from nearly uniform to nearly certain."""
    odds = np.array(list(product([1.0], *[np.geomspace(1e-3, 1e3, steps)] * (outcomes - 1))))
    return odds / odds.sum(axis=1, keepdims=True)


def of_counts(values: Any, **options: Any) -> Callable[[Any], Any]:
    return lambda counts: fdro.confidence_interval(np.repeat(values, counts), **options)


@claim.step(role="result", by=ALL_SAMPLES, faults={"Owen's interval": {"calibrate": False}})
def zero_or_one(run: Run, calibrate: bool = True) -> Cases:
    """On 0 and 1, at the worst of 2,000 rates, the interval misses at most 5% of the time."""
    chances, interval = distributions(2, 2000), of_counts([0, 1], calibrate=calibrate)
    for n in (1, 5, 10, 30, 100):
        yield at_most(chances_of_a_miss(interval, chances[:, 1], chances, n).max(), RISK, n=n)


@claim.step(role="result", by=ALL_SAMPLES, faults={"Clopper and Pearson's": {"bounds": None}})
def watched_with_bounds(run: Run, bounds: Any = (0, 1)) -> Cases:
    """With bounds, the chance of ever missing, when asked after each draw, is at most 5%."""
    longest = run.effort((30, 20, 8), (100, 100, 20))
    for values, n in zip(([0.0, 1.0], [0.3, 0.9], [0.0, 0.1, 1.0]), longest, strict=True):
        chances = distributions(len(values), 200 if len(values) == 2 else 30)
        interval = of_counts(values, bounds=bounds)
        missed = chances_of_a_miss(interval, chances @ values, chances, n, watched=True)
        yield at_most(missed.max(), RISK, n=n, values=values)
        if bounds is None:
            return  # the other values would be refused while they are all equal


def risk_of_counts(
    losses: Any, groups: Any, options: dict[str, Any], counts: Any
) -> tuple[float, float]:
    labels = None if groups is None else np.repeat(groups, counts)
    return fdro.risk_interval(np.repeat(losses, counts), sample_group=labels, **options)


@claim.step(role="result", by=ALL_SAMPLES, faults={"a 5% interval": {"level": 0.05}})
def guaranteed_risk(run: Run, level: float = 0.95) -> Cases:
    """On 0 and 1, or with bounds, the interval of a robust risk misses at most 5% of the time."""
    small, large = run.effort((5, 10), (12, 30))
    for losses, groups, bounds, size, n in (
        ([0, 1], None, None, {"share": 0.5}, 30),
        ([0, 0.4, 1], None, (0, 1), {"share": 0.3}, large),
        ([0, 0.4, 0.7], None, (0, 1), {"radius": 0.2, "k": 1}, large),
        ([0, 1, 0.2, 0.9], list("aabb"), (0, 1), {"radius": 0.1}, small),
    ):
        chances = distributions(len(losses), 5)
        risk = partial(fdro.robust_risk, losses, sample_group=groups, **size)
        truths = np.array([risk(sample_weight=each) for each in chances])
        options = size | {"bounds": bounds, "level": level}
        missed = chances_of_a_miss(
            partial(risk_of_counts, losses, groups, options), truths, chances, n
        )
        yield at_most(missed.max(), RISK, n=n, losses=losses, **size)


class Population(NamedTuple):
    draw: Callable[[np.random.Generator, int], Any]
    mean: float
    most_misses: float = 0.08


POPULATIONS = {
    "exponential": Population(lambda rng, n: rng.exponential(size=n), 1.0),
    "normal": Population(lambda rng, n: rng.normal(size=n), 0.0),
    "uniform": Population(lambda rng, n: rng.random(n), 0.5),
    "t(3)": Population(lambda rng, n: rng.standard_t(3, n), 0.0),
    "lognormal": Population(lambda rng, n: rng.lognormal(size=n), exp(0.5), 0.11),
}
# Only three values in 100 are not 0, so a sample of 100 has hardly seen the tail.
MOSTLY_ZERO = Population(lambda rng, n: (rng.random(n) < 0.03) * rng.exponential(size=n), 0.03)


def student_margin(sample: Any) -> float:
    quantile = special.stdtrit(sample.size - 1, 1 - RISK / 2)
    return float(quantile * sample.std(ddof=1) / sqrt(sample.size))


def mean_misses(name: str, n: int, calibrate: bool, rng: np.random.Generator) -> tuple[bool, bool]:
    """Whether our interval, and Student's, missed the mean of one sample."""
    sample, mean = POPULATIONS[name].draw(rng, n), POPULATIONS[name].mean
    low, high = fdro.confidence_interval(sample, calibrate=calibrate)
    return not low <= mean <= high, abs(sample.mean() - mean) > student_margin(sample)


@claim.step(plot="case", faults={"Owen's interval": {"calibrate": False}})
def small_samples(run: Run, calibrate: bool = True) -> Cases:
    """The default misses at most 8% of the time, or 11% on lognormal data, plus room for noise."""
    cells = run.effort([("exponential", 5)], list(product(POPULATIONS, (5, 10, 30, 100))))
    runs, room = run.effort((1800, 0.07), (10_000, 0.025))
    for case, (name, n) in enumerate(cells, 1):
        missed, student = run.repeat(partial(mean_misses, name, n, calibrate), runs).T
        bound = POPULATIONS[name].most_misses + room
        yield mean_at_most(missed, bound, case=case, data=name, n=n, student=student.mean())


def upper_end_holds(population: Population, rng: np.random.Generator) -> bool:
    return fdro.confidence_interval(population.draw(rng, 100))[1] >= population.mean


@claim.step()
def upper_end_is_no_bound(run: Run) -> Cases:
    """On 100 skewed values, the default's upper end holds less often than its limit, 97.5%."""
    skewed = {"mostly zero": MOSTLY_ZERO, "lognormal": POPULATIONS["lognormal"]}
    for name in run.effort(["mostly zero"], list(skewed)):
        held = run.repeat(partial(upper_end_holds, skewed[name]), run.effort(400, 10_000))
        yield mean_at_most(held, 0.975, data=name)


@claim.step(plot="n", faults={"a 99.99% interval": {"level": 0.9999}})
def widths(run: Run, level: float = 0.95) -> Cases:
    """Widths over Student's: 1.25 on ten normal values, and 2.2 with bounds on 1,000 Beta(2, 8)."""
    for samples, bounds, most in (
        (run.rng.normal(size=(run.effort(200, 2000), 10)), None, 1.25),
        (run.rng.beta(2, 8, (run.effort(20, 200), 1000)), (0, 1), 2.2),
    ):
        ends = [fdro.confidence_interval(each, level=level, bounds=bounds) for each in samples]
        ratios = np.diff(ends)[:, 0] / [2 * student_margin(each) for each in samples]
        yield mean_at_most(ratios, most, n=samples.shape[1], bounds=bounds)


EXPONENTIAL = -np.log1p(-np.linspace(0, 1, 400_001)[1::2])  # its quantiles stand for the population
GROUP_MEANS = np.array([1.0, 1.0, 1.2, 1.6])


def interval_at_1000(size: dict[str, Any], level: float, rng: np.random.Generator) -> Any:
    losses, groups = rng.exponential(size=1000), None
    if size.get("radius") == inf:
        groups = rng.integers(GROUP_MEANS.size, size=1000)
        losses *= GROUP_MEANS[groups]
    return fdro.risk_interval(losses, level=level, sample_group=groups, **size)


@claim.step(plot="case", faults={"a 50% interval": {"level": 0.5}})
def asymptotic_risk(run: Run, level: float = 0.95) -> Cases:
    """On 1,000 exponential losses a risk's interval misses under 20%; if thorough, 2% to 8%."""
    sizes: list[dict[str, Any]] = [{"share": 0.1}, {"radius": 0.5}, {"radius": inf}]
    sizes.append({"radius": 1.0, "k": 1.1})
    runs, most = run.effort((400, 0.2), (12_000, 0.08))
    for case, size in enumerate(run.effort(sizes[:1], sizes), 1):
        truth = GROUP_MEANS.max() if size == sizes[2] else fdro.robust_risk(EXPONENTIAL, **size)
        low, high = run.repeat(partial(interval_at_1000, size, level), runs).T
        covered = (low <= truth) & (truth <= high)
        yield mean_at_most(~covered, most, case=case, **size)
        if run.thorough:
            yield mean_at_most(covered, 0.98, **size)


def weighted_misses(shift: float, weighted: bool, rng: np.random.Generator) -> bool:
    sample = rng.normal(size=1000)
    weights = np.exp(shift * sample) if weighted else None
    low, high = fdro.confidence_interval(sample, sample_weight=weights)
    return not low <= shift <= high


@claim.step(plot="shift", faults={"no weights": {"weighted": False}})
def importance_weights(run: Run, weighted: bool = True) -> Cases:
    """Weights turn 1,000 draws of N(0, 1) into N(shift, 1). At 1.5 they are very uneven."""
    runs, bounds = run.effort((300, {0.7: 0.25}), (4000, {0.7: 0.095, 1.5: 0.115}))
    for shift, bound in bounds.items():
        missed = run.repeat(partial(weighted_misses, shift, weighted), runs)
        yield mean_at_most(missed, bound, shift=shift)


def objective_holds(n: int, rng: np.random.Generator) -> bool:
    """The target is the feature plus gamma noise of variance 1, so the optimal risk is 1."""
    X = rng.normal(size=(n, 1))
    y = X[:, 0] + rng.gamma(4, 0.5, n)
    return fdro.RobustRegressor(alpha=1e-6, tol=1e-4).fit(X, y).objective_ >= 1


@claim.step()
def objective_is_no_bound(run: Run) -> Cases:
    """A default fit's objective is below the optimal risk far more often than its limit, 2.5%."""
    n, runs = run.effort((8, 80), (30, 2000))
    yield mean_at_most(run.repeat(partial(objective_holds, n), runs), 0.95, n=n)
