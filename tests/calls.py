"""A call of `worst_case`, `project` or `mirror_step`, and Hypothesis strategies that draw one."""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from fdro.testing._exact import Vector, exact


class Call(NamedTuple):
    """An operation by name, with its vectors and its keyword arguments."""

    function: str
    arguments: tuple[Vector, ...]
    options: dict[str, Any]

    def on(self, package: ModuleType) -> Vector:
        """The answer of `fast` or of `reference`."""
        return np.asarray(getattr(package, self.function)(*self.arguments, **self.options))

    @property
    def counts(self) -> Vector:
        """The sample weights, which are all 1 if none are given."""
        given = self.options.get("sample_weight")
        return np.ones(len(self.arguments[0])) if given is None else np.asarray(given)

    def q(self, p: Vector) -> Vector:
        """The weight of one copy of each row, times n: uniform weights give 1."""
        return p / self.counts * float(self.counts.sum())

    def error(self, p: Vector, expected: Vector) -> float:
        """The largest error in q = n p, relative to max(1, q)."""
        return float(np.max(np.abs(self.q(p - expected)) / np.maximum(1, self.q(expected))))

    def sensitivity(self, nudge: float) -> float:
        """How far the exact answer can move when one row's inputs change by this fraction."""
        expected = exact(self.function, self.arguments, **self.options)
        factors = [1 + sign * nudge * row for row in np.eye(expected.size) for sign in (-1, 1)]
        nudged = [[argument * factor for argument in self.arguments] for factor in factors]
        return max(self.error(exact(self.function, a, **self.options), expected) for a in nudged)


def powers_of_ten(low: float, high: float) -> st.SearchStrategy[float]:
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def vectors(elements: st.SearchStrategy[float], size: int) -> st.SearchStrategy[Vector]:
    return st.lists(elements, min_size=size, max_size=size).map(np.array)


FUNCTIONS = st.sampled_from(["project", "mirror_step", "worst_case"])
NAMED_K = st.sampled_from([2.0, 1.0, 0.0, -1.0, 0.5, 1.5, 3.0, -10.0, 10.0])
NEAR_SPECIAL_K = st.builds(
    lambda k, sign, distance: k + sign * distance,
    st.sampled_from([0.0, 1.0, 2.0]),
    st.sampled_from([-1, 1]),
    powers_of_ten(-16, -1),
)
ANY_K = NAMED_K | NEAR_SPECIAL_K | st.floats(-10, 10)
ANY_RHO = powers_of_ten(-12, 9) | powers_of_ten(-2, 2)
ANY_DELTA = st.none() | st.sampled_from([1.0, 0.5, 0.01]) | powers_of_ten(-9, 0)
SMALL_INTEGERS = st.integers(-3, 3).map(float)  # these tie


@st.composite
def well_scaled_calls(draw: st.DrawFn) -> Call:
    """Calls that a cone solver should answer to 1e-4: z is of order 1, and k not near 0 or 1."""
    function, size = draw(FUNCTIONS), draw(st.integers(1, 12))
    k = draw(NAMED_K | st.integers(-100, 100).map(lambda tenths: tenths / 10))
    counts = draw(st.none() | vectors(st.sampled_from([0.5, 1.0, 2.0, 3.0]), size))
    each = np.ones(size) if counts is None else counts
    n = each.sum()
    values = vectors(SMALL_INTEGERS | st.integers(-30, 30).map(lambda x: x / 10), size)
    mass = each / n * np.exp(draw(values) / 2 / max(1, abs(k - 1)))
    arguments = {
        "project": (mass,),
        "mirror_step": (mass, draw(values) * n ** (1 - k)),
        "worst_case": (draw(values) * draw(st.sampled_from([1.0, 1e-9, 1e9])),),
    }[function]
    rho = n * draw(powers_of_ten(-3, 0.5))
    delta = draw(st.none() | st.sampled_from([0.05, 0.5, 1.0]))
    return Call(function, arguments, {"rho": rho, "k": k, "delta": delta, "sample_weight": counts})


@st.composite
def hostile_calls(draw: st.DrawFn, largest_size: int = 30, mass_decades: int = 150) -> Call:
    """Calls from the whole supported range, with ties, near ties and scales of 1e-150 to 1e150."""
    function, size, k = draw(FUNCTIONS), draw(st.integers(1, largest_size)), draw(ANY_K)
    scales = st.just(1.0) | powers_of_ten(-150, 150)
    offset = draw(st.just(0.0) | powers_of_ten(0, 15))
    entries = SMALL_INTEGERS | st.floats(-3, 3) | powers_of_ten(-12, 12)
    values = (draw(vectors(entries, size)) + offset) * draw(scales)

    spread = draw(st.sampled_from([1e-9, 0.1, 1.0, mass_decades / 3]))
    mass = 10 ** (spread * draw(vectors(SMALL_INTEGERS | st.floats(-3, 3), size))) / size
    mass *= draw(st.just(1.0) | powers_of_ten(-mass_decades, mass_decades))
    if k > 1:
        mass *= draw(st.just(1.0) | vectors(st.sampled_from([1.0, 0.0]), size))
    if k == 2:
        mass *= draw(st.just(1.0) | vectors(st.sampled_from([1.0, -1.0]), size))

    arguments = {"project": (mass,), "mirror_step": (mass, values), "worst_case": (values,)}
    counts = draw(st.none() | vectors(powers_of_ten(-4, 4), size))
    options = {"rho": draw(ANY_RHO), "k": k, "delta": draw(ANY_DELTA), "sample_weight": counts}
    return Call(function, arguments[function], options)
