"""Theorem 2: regret for the Kullback-Leibler divergence.

Let k = 1 on the simplex set, let losses lie in [0, 1] and lhat = (l_I - 1) / p_I. Then

    Reg <= rho / (n a) + a n T / 2,  which is sqrt(2 rho T) at a = sqrt(2 rho / T) / n.
"""

from mpmath import mp
from sympy import exp, sqrt, symbols

from proofs_check import Cases, Claim, Run, identity
from proofs_check.claims._mirror import step_cost
from proofs_check.claims._regret_steps import add_final_bound, best_step, distance_from_start

claim = Claim(
    r"\mathrm{Reg} \leq \frac{\rho}{n a} + \frac{a n T}{2} = \sqrt{2 \rho T}"
    r"\quad \mathrm{at} \quad a = \frac{1}{n} \sqrt{2 \rho / T}"
)

a, n, p, rho, T, x, loss = symbols("a n p rho T x l", positive=True)


@claim.step(r"B(p, p_1) = D(p) / n \leq \rho / n", faults={"no 1/n": {"power": 0}})
def first_term(run: Run, power: int = -1) -> Cases:
    """Lemma 2's first term is the divergence over n."""
    yield from distance_from_start(1, power)


@claim.step(
    r"B^*(\ldots) = p_I (e^{-x} - 1 + x), \quad x = -a \hat\ell_I \geq 0",
    faults={"the sign of x flipped": {"sign": -1}},
)
def cost_of_a_step(run: Run, sign: int = 1) -> Cases:
    """Only the drawn coordinate adds to the cost of a step."""
    yield identity(step_cost(p, -x, 1), p * (exp(-sign * x) - 1 + sign * x))


@claim.step(
    r"e^{-x} - 1 + x \leq x^2 / 2",
    faults={"0.499 for 1/2": {"half": 0.499}, "no shift, so that x < 0": {"sign": -1}},
)
def quadratic_bound(run: Run, half: float = 0.5, sign: int = 1) -> Cases:
    """For x >= 0 the cost is at most quadratic. The shift is there to make x >= 0."""
    yield from run.search(lambda x: (mp.expm1(-sign * x) + sign * x, half * x**2), x=(1e-8, 1e3))


@claim.step(
    r"\mathbb{E} \, p_I x^2 / 2 = \frac{a^2}{2} \sum_i (\ell_i - 1)^2 \leq a^2 n / 2",
    faults={"a for a^2, as one line of the scan reads": {"power": 1}},
)
def mean_cost(run: Run, power: int = 2) -> Cases:
    """The chance of drawing i and the factor p_i cancel the importance weight."""
    yield identity(p * p * (a * (loss - 1) / p) ** 2 / 2, a**power * (loss - 1) ** 2 / 2)


@claim.step(faults={"a step without its 1/n": {"power": 0}})
def tuning(run: Run, power: int = -1) -> Cases:
    """The bound is least at a = sqrt(2 rho / T) / n."""
    yield from best_step(rho / n, n * T / 2, n**power * sqrt(2 * rho / T), sqrt(2 * rho * T))


add_final_bound(claim, k=1.0)
