"""Generated problems of the kind that users bring: correlated, unscaled and noisy."""

import numpy as np

from tests.linear_problems import BINARY, REGRESSION, problem_of


def ordinary_problem(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.choice([100, 300, 1000, 3000]), rng.choice([2, 5, 10, 30])
    loss = (*BINARY, *REGRESSION)[seed % 4]
    correlation = rng.choice([0.0, 0.5, 0.9, 0.999])
    own = rng.normal(size=(n, d))
    X = np.sqrt(1 - correlation) * own + np.sqrt(correlation) * rng.normal(size=(n, 1))
    kind = rng.choice(["normal", "unscaled", "skewed", "binary"])
    X = np.exp(X) if kind == "skewed" else 1.0 * (X > 0.5) if kind == "binary" else X
    signal = (X - X.mean(axis=0)) @ rng.normal(size=d)
    noise = rng.standard_t(4, n) if rng.random() < 0.5 else rng.normal(size=n)
    y = signal / signal.std() + rng.choice([0.1, 0.3, 1.0]) * noise
    if kind == "unscaled":
        X = (X + rng.uniform(-5, 5, d)) * 10 ** rng.uniform(-1, 3, d)
    if loss in BINARY:
        y = np.where(y > np.quantile(y, rng.choice([0.5, 0.85])), 1.0, -1.0)
    else:
        y = (y + 3) * rng.choice([1.0, 100.0])
    k, rho = rng.choice([2.0, 2.0, 1.0, 0.0]), rng.choice([1.92, 0.01 * n, 0.1 * n])
    return problem_of(X, y, loss, float(k), float(rho), float(rng.choice([1e-4, 1e-2])))
