"""The robust risk is a confidence bound, but only asymptotically.

Let rho be half the 95% quantile of chi-square(1), and let the data be independent draws of finite
variance. As n grows, `fdro.confidence_interval` misses the true mean 5% of the time, and a robust
fit's `objective_` falls below the true optimal risk 2.5% of the time. On a small skewed sample both
miss far more often, as the normal interval does. The appendix does not state this.

No simulation can prove a limit. The checks bound the miss rates at the sizes that they run.
"""

from functools import partial
from math import exp, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np

import fdro
from proofs_check import Cases, Claim, Run, mean_at_most

claim = Claim(
    r"\mathbb{P} \left( \min_p \, p \cdot Z \leq \mathbb{E} Z \leq \max_p \, p \cdot Z \right) "
    r"\to 0.95, \quad 2 \rho = \chi^2_{1, \, 0.95}"
)

INTERVAL = "fdro.confidence_interval"
SIGMA = 0.75  # of the lognormal data, whose skewness is then 3.3


def misses(run: Run, n: int, k: float, runs: int, level: float = 0.95) -> Any:
    """Whether the interval, and the normal interval, missed the mean of each lognormal sample."""
    mean, z = exp(SIGMA**2 / 2), NormalDist().inv_cdf(0.975)

    def trial(rng: np.random.Generator) -> tuple[bool, bool]:
        sample = rng.lognormal(0, SIGMA, n)
        low, high = fdro.confidence_interval(sample, level=level, k=k)
        normal_misses = abs(sample.mean() - mean) > z * sample.std(ddof=1) / sqrt(n)
        return not low <= mean <= high, bool(normal_misses)

    return run.repeat(trial, runs).T


@claim.step(r"\mathbb{P}(\mathrm{miss}) \geq 0.12", by=INTERVAL, faults={"n = 1000": {"n": 1000}})
def small_samples(run: Run, n: int = 5) -> Cases:
    """At n = 5 the 95% interval holds the mean at most 88% of the time."""
    missed, normal = misses(run, n, 0.0, run.effort(1000, 10_000))
    yield mean_at_most(~missed, 0.88, n=n, normal_interval=1 - normal.mean())


@claim.step(
    r"\mathbb{P}(\mathrm{miss}) \leq 0.05 + 1.5 / n + \mathrm{margin}",
    by=INTERVAL,
    plot="n",
    faults={"a 60% interval": {"level": 0.6}},
)
def growing_samples(run: Run, level: float = 0.95) -> Cases:
    """The miss rate falls as n grows. The normal interval's rate is given beside it.

    The bound, 5% + 1.5 / n + room for the noise, is chosen for this distribution.
    """
    runs, margin = run.effort((1200, 0.09), (20_000, 0.025))
    for n in (10, 30, 100, 300):
        missed, normal = misses(run, n, 0.0, runs, level)
        yield mean_at_most(missed, 0.05 + 1.5 / n + margin, n=n, normal_interval=normal.mean())


@claim.step(
    r"0.015 \leq \mathbb{P}(\mathrm{miss}) \leq 0.1",
    by=INTERVAL,
    faults={"an 80% interval": {"level": 0.8}, "a 99.9% one": {"level": 0.999}},
)
def large_samples(run: Run, level: float = 0.95) -> Cases:
    """At n = 1000 it misses between 1.5% and 10% of the time; if thorough, 3% and 7%."""
    runs, least, most = run.effort((3000, 0.015, 0.1), (20_000, 0.03, 0.07))
    for k in run.effort((0.0,), (0.0, 1.0, 2.0)):
        missed, normal = misses(run, 1000, k, runs, level)
        yield mean_at_most(missed, most, n=1000, k=k, normal_interval=normal.mean())
        yield mean_at_most(~missed, 1 - least, n=1000, k=k, normal_interval=1 - normal.mean())


def fit_misses(n: int, rho: float | None, rng: np.random.Generator) -> tuple[bool, bool]:
    """Whether the fit's objective, and the normal upper bound, fall below the optimal risk.

    The target is the feature plus gamma noise of variance 1, so the optimal risk is 1.
    """
    X = rng.normal(size=(n, 1))
    y = X[:, 0] + rng.gamma(4, 0.5, n)
    model = fdro.RobustRegressor(rho=rho, alpha=1e-6, tol=1e-4).fit(X, y)
    losses = (y - model.predict(X)) ** 2
    normal = losses.mean() + NormalDist().inv_cdf(0.975) * losses.std(ddof=1) / sqrt(n)
    return model.objective_ < 1, bool(normal < 1)


@claim.step(
    r"\mathbb{P}(\mathrm{objective} < \mathrm{optimal \; risk}) \to 0.025",
    by="fdro.RobustRegressor",
    plot="n",
    faults={"the plain fit, rho = 0": {"rho": 0.0}},
)
def fitted_risk(run: Run, rho: float | None = None) -> Cases:
    """A fit's objective is seldom below the optimal risk. A plain fit's is, half the time."""
    runs, bounds = run.effort((300, {1000: 0.25}), (2000, {30: 0.35, 300: 0.15, 3000: 0.09}))
    for n, bound in bounds.items():
        missed, normal = run.repeat(partial(fit_misses, n, rho), runs).T
        yield mean_at_most(missed, bound, n=n, normal_bound=normal.mean())
