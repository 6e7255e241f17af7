"""Making a proof into a step of a claim, while later proofs can still cite it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar, cast

import sympy

from proofs_check._prover.kernel.language import Refused, Term
from proofs_check._prover.numerical import Model
from proofs_check._prover.printing import sides_text, text, theorem_text
from proofs_check._prover.prove import PROVER, Proof
from proofs_check._prover.record import Proved
from proofs_check._prover.sums import Result
from proofs_check._runner.cases import Case, Cases
from proofs_check._runner.claim import Claim
from proofs_check._runner.run import Run

Prover = TypeVar("Prover", bound=Callable[..., Proof | Result])


def proof(
    claim: Claim,
    formula: str,
    *,
    faults: Mapping[str, Mapping[str, Any]],
    each: Sequence[Term] | None = None,
    on: Callable[..., Iterable[Model]] | None = None,
    **options: Any,
) -> Callable[[Prover], Prover]:
    """Like `claim.step`, for a function that returns a proof. It is run once in each process.

    With `each`, the function makes one proof for each of these arguments, and a fault is caught
    only if every one of them fails. A theorem about sums needs `on(run, *argument)`, which gives
    models from `fast`. Its hypotheses and its goal must hold in all of them: that shows that the
    assumptions are true of the code, and that they do not contradict one another.
    """
    arguments = [()] if each is None else [(argument,) for argument in each]

    def add(function: Prover) -> Prover:
        cached = cache(function)

        def attempt(run: Run, argument: tuple[Term, ...], fault: Mapping[str, Any]) -> Case:
            try:
                outcome = cached(*argument, **{name: _exact(x) for name, x in fault.items()})
            except Refused as why:
                return Case("inconclusive", PROVER, "", "", {}, reason=str(why), refused=True)
            if isinstance(outcome, Proof):
                return outcome
            if fault:  # the kernel accepted it, so the fault is missed whatever the models say
                return _proved(outcome)
            return _on_models(outcome, on(run, *argument) if on else ())

        def check(run: Run, **fault: Any) -> Cases:
            cases = [attempt(run, argument, fault) for argument in arguments]
            missed = [case for case in cases if case.verdict != "refuted" and not case.refused]
            yield from missed if fault and missed else cases

        check.__name__, check.__doc__ = function.__name__, function.__doc__
        claim.step(formula, faults=faults, **options)(check)
        return cast(Prover, cached)

    return add


def _proved(result: Result) -> Case:
    setting = result.setting
    shown = theorem_text(result.goal, setting.given, setting.assumed)
    case = Case("holds", PROVER, *sides_text(result.goal), {}, statement=shown)
    return replace(case, proof=Proved(result.theorem, setting.assumed))


def _on_models(result: Result, models: Iterable[Model]) -> Case:
    count = 0
    for model in models:
        for statement in (*result.setting.given, *result.setting.assumptions, result.goal):
            if (case := model.check(statement)).verdict != "holds":
                return replace(case, statement=text(statement))
        count += 1
    if count == 0:
        return Case("inconclusive", PROVER, "", "", {}, reason="no model tests its hypotheses")
    return replace(_proved(result), evidence=f"{PROVER}; its hypotheses hold on runs of fast")


def _exact(value: Any) -> Any:
    """A fault's 0.499 means 499/1000."""
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return sympy.Rational(str(value)) if number else value


def include(claim: Claim, shared: Claim) -> None:
    """Show these steps, which other claims use too, as this claim's own."""
    claim._steps.extend(shared._steps)
