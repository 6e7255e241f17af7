"""Lemma 3 in 60 digits, from formulas that are written apart from the prover's."""

from typing import Any

from proofs_check import Cases, Claim, Run, at_most
from proofs_check.claims.games import precise


def add_search(claim: Claim) -> None:
    @claim.step(
        role="result",
        cross_check=True,
        faults={"0.499 for 1/2": {"half": 0.499}, "the least curvature": {"extreme": min}},
    )
    def tightness(run: Run, half: float = 0.5, extreme: Any = max) -> Cases:
        """A search for where the bound is tight. At k = 2 it is an equality."""

        def sides(k: Any, p: Any, w: Any) -> tuple[Any, Any]:
            gain = precise.grad_psi(w, k) - precise.grad_psi(p, k)
            curvature = extreme(p ** (2 - k), w ** (2 - k))
            return precise.step_cost(p, gain, k), half * gain**2 * curvature

        for indices in ((-10, -0.01), (0.01, 0.99), (1.01, 2), (2, 10)):
            yield from run.search(sides, k=indices, p=(1e-3, 1), w=(1e-3, 1))
        yield at_most(*sides(2, 1, 3), k=2, p=1, w=3)
