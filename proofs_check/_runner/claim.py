"""A claim and the steps of its proof."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from proofs_check._runner.cases import Cases

Check = Callable[..., Cases]
Role = Literal["step", "result", "counterexample"]


@dataclass(frozen=True)
class Step:
    check: Check
    role: Role
    formula: str
    by: str
    faults: Mapping[str, Mapping[str, Any]]
    plot: str | None


class Claim:
    """A statement with its proof. A claim's file binds one to the name `claim`.

    The file's docstring gives the title, the hypotheses and the result in words. `formulas`
    are the result in TeX, for the report.
    """

    def __init__(self, *formulas: str) -> None:
        self._formulas = formulas
        self._steps: list[Step] = []

    def step(
        self,
        formula: str = "",
        *,
        role: Role = "step",
        by: str = "",
        faults: Mapping[str, Mapping[str, Any]] | None = None,
        plot: str | None = None,
    ) -> Callable[[Check], Check]:
        """Add a generator function `check(run)` that yields comparisons. Its docstring names it.

        Args:
            formula: the step in TeX.
            role: a "step" or a "result" must hold, and the results give the claim's tightness.
                A "counterexample" must be refuted, and makes the claim an erratum.
            by: how the sides were computed, such as "all sample paths".
            faults: for each planted fault, its name and the keyword arguments that plant it.
                `check` is run again with them, and must then be refuted.
            plot: an input to draw the two sides and the tightness against, in the report.
        """
        if role not in ("step", "result", "counterexample"):
            raise ValueError(f"role must be 'step', 'result' or 'counterexample', not {role!r}")
        if not isinstance(formula, str):
            raise TypeError("formula must be text: write @claim.step(), with brackets")
        if faults and role == "counterexample":
            raise ValueError("a counterexample is refuted anyway: plant faults in the repair")

        def add(check: Check) -> Check:
            for arguments in (faults or {}).values():
                inspect.signature(check).bind(None, **arguments)
            self._steps.append(Step(check, role, formula, by, faults or {}, plot))
            return check

        return add
