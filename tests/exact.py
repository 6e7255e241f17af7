"""The twins to 60 digits: the optimality conditions, read literally and bisected in mpmath."""

import mpmath as mp
import numpy as np


def exact(function, arguments, *, rho, k, delta, sample_weight=None):
    counts = np.ones(len(arguments[0])) if sample_weight is None else sample_weight
    # The literal path resolves q^(k-1) only as finely as it resolves t.
    digits = _digits_needed(function, arguments[0], rho, k)
    with mp.workdps(digits - int(np.log10(abs(k * (k - 1)) or 1))):  # f_k cancels near 0 and 1
        k, counts = mp.mpf(k), [mp.mpf(float(c)) for c in counts]
        columns = [[mp.mpf(float(x)) for x in column] for column in arguments]
        n = mp.fsum(counts)
        z, cap = columns[0], mp.inf
        if function != "worst_case":
            z, cap = [_f_slope(n * p / c, k) for p, c in zip(z, counts, strict=True)], 1
        if function == "mirror_step":
            z = [x + n ** (k - 1) * gain for x, gain in zip(z, columns[1], strict=True)]

        def point(t):
            if delta is not None:
                return [max(delta, g(t * x, k)) for x in z], t
            u = [g(t * (x - max(z)), k) for x in z]
            m = mp.fdot(counts, u) / n
            return [x / m for x in u], t * m ** (1 - k)

        def feasible(log_t):
            q, scale = point(mp.exp(log_t))
            return scale <= cap and mp.inf not in q and mp.fdot(counts, [f(x, k) for x in q]) <= rho

        low, high = mp.mpf(-5000), mp.mpf(5000)
        for _ in range(3 * digits - 80):
            middle = (low + high) / 2
            low, high = (middle, high) if feasible(middle) else (low, middle)
        return np.array(
            [float(c * q / n) for c, q in zip(counts, point(mp.exp(low))[0], strict=True)]
        )


def _digits_needed(function, first, rho, k):
    spread = (
        0
        if function == "worst_case"
        else np.abs(np.log10(np.abs([x for x in first if x] or [1]))).max()
    )
    return int(60 + abs(k - 1) * (10 + spread + np.log10(1 + rho)))


def f(q, k):
    if k == 0:
        return q - 1 - mp.log(q)
    if k == 1:
        return q * mp.log(q) - q + 1
    return (q**k - k * q + k - 1) / (k * (k - 1))


def _f_slope(q, k):
    return mp.log(q) if k == 1 else (q ** (k - 1) - 1) / (k - 1)


def g(z, k):
    if k == 1:
        return mp.exp(min(max(z, -1e6), 1e6))
    base = 1 + (k - 1) * z
    if base <= 0:
        return mp.mpf(0) if k > 1 else mp.inf
    return base ** (1 / (k - 1))
