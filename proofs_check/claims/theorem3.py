"""Theorem 3: regret for empirical likelihood.

Let k = 0 on the simplex set, let losses lie in [0, 1] and lhat = (l_I - 1) / p_I. Then

    Reg <= rho / a + a T / 2,  which is sqrt(2 rho T) at a = sqrt(2 rho / T).
"""

from mpmath import mp
from sympy import log, sqrt, symbols

from proofs_check import Cases, Claim, Run, identity
from proofs_check.claims._mirror import step_cost
from proofs_check.claims._regret_steps import add_final_bound, best_step, distance_from_start

claim = Claim(
    r"\mathrm{Reg} \leq \frac{\rho}{a} + \frac{a T}{2} = \sqrt{2 \rho T}"
    r"\quad \mathrm{at} \quad a = \sqrt{2 \rho / T}"
)

p, rho, T, x = symbols("p rho T x", positive=True)


@claim.step(r"B(p, p_1) = D(p) \leq \rho", faults={"a factor 1/n": {"power": -1}})
def first_term(run: Run, power: int = 0) -> Cases:
    """Lemma 2's first term is the divergence itself."""
    yield from distance_from_start(0, power)


@claim.step(
    r"B^*(\ldots) = x - \log(1 + x), \quad x = a (1 - \ell_I) \geq 0",
    faults={"no importance weight": {"power": 0}},
)
def cost_of_a_step(run: Run, power: int = 1) -> Cases:
    """The gain is -x / p_I, and the weight cancels from its cost."""
    yield identity(step_cost(p, -x / p**power, 0), x - log(1 + x))


@claim.step(
    r"x - \log(1 + x) \leq x^2 / 2 \leq a^2 / 2",
    faults={"0.499 for 1/2": {"half": 0.499}, "no shift, so that x < 0": {"sign": -1}},
)
def quadratic_bound(run: Run, half: float = 0.5, sign: int = 1) -> Cases:
    """For x >= 0 the cost is at most quadratic. The shift is there to make x >= 0."""
    yield from run.search(lambda x: (sign * x - mp.log1p(sign * x), half * x**2), x=(1e-8, 0.99))
    yield from run.search(lambda x: (x - mp.log1p(x), half * x**2), x=(0.99, 1e6))


@claim.step(faults={"a step without its 2": {"two": 1}})
def tuning(run: Run, two: int = 2) -> Cases:
    """The bound is least at a = sqrt(2 rho / T)."""
    yield from best_step(rho, T / 2, sqrt(two * rho / T), sqrt(2 * rho * T))


add_final_bound(claim, k=0.0)
