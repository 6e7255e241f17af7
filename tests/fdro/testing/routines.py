"""Two honest routines as a researcher might write them. They share no code with the project."""

import numpy as np


def by_sorting(losses, rho):
    """The chi-square worst case: the first support, from the top, that leaves no loss out."""
    n = losses.size
    gaps = losses - losses.max()
    top = gaps == 0
    if n * (n / top.sum() - 1) / 2 <= rho:
        return top / top.sum()
    order = np.sort(gaps)[::-1]
    size = np.arange(1, n + 1)
    mean = np.cumsum(order) / size
    variance = np.cumsum(order**2) / size - mean**2
    room = 2 * rho / n * size / n - (n - size) / n
    with np.errstate(all="ignore"):
        threshold = np.where((room > 0) & (variance > 0), mean - np.sqrt(variance / room), -np.inf)
    last = np.argmax(threshold >= np.append(order[1:], -np.inf))
    weights = np.maximum(gaps - threshold[last], 0)
    return weights / weights.sum()


def by_bisection(operation="worst_case", k=2.0, delta=None, halvings=64):
    """Any operation on either set, by bisecting for one multiplier with the textbook formulas."""

    def f(q):
        if k == 0:
            return q - 1 - np.log(q)
        if k == 1:
            return q * np.log(np.maximum(q, 1e-300)) - q + 1
        return (q**k - k * q + k - 1) / (k * (k - 1))

    def slope(q):
        return np.log(q) if k == 1 else (q ** (k - 1) - 1) / (k - 1)

    def inverse(z):
        return np.exp(z) if k == 1 else np.maximum(1 + (k - 1) * z, 0) ** (1 / (k - 1))

    def routine(*arguments):
        *vectors, rho = arguments
        z, n, cap = vectors[0], vectors[0].size, np.inf
        if operation != "worst_case":
            z, cap = slope(n * z), 1
        if operation == "mirror_step":
            z = z + float(n) ** (k - 1) * vectors[1]

        def point(t):
            if delta is not None:
                return np.maximum(delta, inverse(t * z)), t
            u = inverse(t * (z - z.max()))
            return u / u.mean(), t * u.mean() ** (1 - k)

        low, high = -600.0, 600.0
        for _ in range(halvings):
            middle = (low + high) / 2
            q, scale = point(np.exp(middle))
            low, high = (middle, high) if scale <= cap and f(q).sum() <= rho else (low, middle)
        return point(np.exp(low))[0] / n

    return routine


def normalised(weights):
    return weights / weights.sum()
