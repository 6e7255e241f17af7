"""Honest routines as a researcher might write them. They share no code with the project."""

import numpy as np

# The options of `check` for some of them.
CVAR = {"operation": "risk", "size": "share"}
CVAR_WEIGHTS = {"size": "share"}
TILTED = {"operation": "risk", "size": "temperature", "k": 1}
SOFTMAX = {"size": "temperature", "k": 1}
EVAR = {"operation": "risk", "size": "radius", "k": 1}
NO_BALL = {"operation": "mirror_step", "size": None, "k": 1}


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


def cvar_weights(losses, share):
    """Fill the rows from the worst down. Among ties, the first rows get all the weight."""
    tail = share * losses.size
    weights = np.empty(losses.size)
    weights[np.argsort(-losses)] = np.clip(tail - np.arange(losses.size), 0, 1) / tail
    return weights


def cvar(losses, share):
    """Rockafellar and Uryasev's formula, at the quantile."""
    quantile = np.quantile(losses, 1 - share, method="inverted_cdf")
    return quantile + np.maximum(losses - quantile, 0).mean() / share


def softmax(losses, temperature):
    return normalised(np.exp((losses - losses.max()) / temperature))


def tilted(losses, temperature):
    top = losses.max()
    return top + temperature * np.log(np.mean(np.exp((losses - top) / temperature)))


def penalised_weights(losses, temperature, k=2.0):
    """For k other than 1, by bisecting for the multiplier that makes the weights sum to 1."""
    z = (losses - losses.max()) / temperature
    low, high = z.min(), 0.0
    for _ in range(80):
        middle = (low + high) / 2
        q = np.maximum(1 + (k - 1) * (z - middle), 0) ** (1 / (k - 1))
        low, high = (middle, high) if q.mean() > 1 else (low, middle)
    return normalised(np.maximum(1 + (k - 1) * (z - high), 0) ** (1 / (k - 1)))


def chi_square_penalised(losses, temperature):
    p = penalised_weights(losses, temperature)
    return p @ losses - temperature * np.mean((losses.size * p - 1) ** 2) / 2


def evar(losses, radius, least=1e-12):
    """The least of tilted + temperature * radius, by a ternary search for the temperature."""
    unit = np.ptp(losses)
    if unit == 0:
        return losses[0]
    gaps = (losses - losses.max()) / unit

    def bound(log_t):
        return tilted(gaps, np.exp(log_t)) + np.exp(log_t) * radius

    low, high = np.log(least), np.log(1e7)
    for _ in range(45):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (low, right) if bound(left) < bound(right) else (left, high)
    return losses.max() + unit * bound(low)


def onto_simplex(w):
    """The Euclidean projection, by sorting."""
    w = w - w.max()
    order = np.sort(w)[::-1]
    return np.maximum(w - np.max((np.cumsum(order) - 1) / np.arange(1, w.size + 1)), 0)


def exponentiated_gradient(p, gain):
    return softmax(np.log(p) + (gain - gain.max()), 1.0)
