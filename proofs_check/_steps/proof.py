"""Making a proof into a step of a claim, while later proofs can still cite it."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import sympy

from proofs_check._prover.argument import Result
from proofs_check._prover.kernel.language import Refused
from proofs_check._prover.printing import sides_text, theorem_text
from proofs_check._runner.cases import Case, Cases
from proofs_check._runner.claim import Claim
from proofs_check._runner.run import Run
from proofs_check._steps.models import Model
from proofs_check._steps.prove import PROVER, Proof, explained

Prover = TypeVar("Prover", bound=Callable[..., Proof | Result])


def proof(
    claim: Claim,
    *,
    faults: Mapping[str, Mapping[str, Any]] | None = None,
    each: Sequence[Any] | None = None,
    on: Callable[..., Iterable[Model]] | None = None,
    **options: Any,
) -> Callable[[Prover], Prover]:
    """Add a function that returns a proof as a step. Its formula is printed from its theorem.

    Parameters
    ----------
    claim : Claim
        The claim. The function's docstring names the step.
    faults : mapping, optional
        For each planted fault, its name and the keyword arguments that plant it. The prover must
        then refuse the proof. A float such as 0.499 is passed as the fraction that it reads as.
    each : sequence, optional
        The function makes one proof for each of these arguments, and each must refuse every fault.
    on : callable, optional
        `on(run)`, or `on(run, argument)` with `each`, gives instances of `Model`. A theorem about
        sums needs at least one. Its hypotheses and its goal must hold in all of them, which shows
        that the hypotheses are true of some program, and do not contradict one another.
    **options
        `role` and `covers`, as in `Claim.step`.

    Returns
    -------
    callable
        A decorator. The function that it returns gives the theorem, for later proofs to cite.

    Examples
    --------
    >>> from proofs_check import prove
    >>> claim, x = Claim(), sympy.Symbol("x", real=True)
    >>> @proof(claim, role="result", faults={"2.01 for 2": {"two": 2.01}})
    ... def tangent(two=2):
    ...     return prove(two * x - 1 <= x**2)
    >>> tangent().proved
    True
    """
    arguments = [()] if each is None else [(argument,) for argument in each]

    def add(function: Prover) -> Prover:
        name = f"{Path(inspect.getfile(function)).stem}.{function.__name__}"

        @cache
        def named(*argument: Any, **fault: Any) -> Proof | Result:
            outcome = function(*argument, **fault)
            if not isinstance(outcome, Proof | Result):
                raise TypeError(f"{name} must return prove(...) or Argument.result(...)")
            if outcome.proof is None:
                return outcome
            return replace(outcome, proof=replace(outcome.proof, step=name))

        def attempt(run: Run, argument: tuple[Any, ...], fault: Mapping[str, Any]) -> Case:
            try:
                outcome = named(*argument, **{key: _exact(x) for key, x in fault.items()})
            except Refused as why:
                return Case("inconclusive", PROVER, "", "", {}, reason=explained(why), refused=True)
            if isinstance(outcome, Proof):
                return outcome
            if fault:  # the kernel accepted it, so the fault is missed whatever the models say
                return _proved(outcome, PROVER)
            return _on_models(outcome, on(run, *argument) if on else ())

        def check(run: Run, **fault: Any) -> Cases:
            cases = [attempt(run, argument, fault) for argument in arguments]
            missed = [case for case in cases if case.verdict != "refuted" and not case.refused]
            yield from missed if fault and missed else cases

        check.__name__, check.__doc__ = function.__name__, function.__doc__
        claim.step(faults=faults, **options)(check)
        return cast(Prover, named)

    return add


def _proved(result: Result, evidence: str) -> Case:
    record = result.proof.record()
    shown = theorem_text(record.goal, record.given, record.assumed)
    return Case(
        "holds", evidence, *sides_text(record.goal), {}, statement=shown, proof=result.proof
    )


def _on_models(result: Result, models: Iterable[Model]) -> Case:
    count = 0
    for model in models:
        case = model.outside(result) or model.check(result.goal)
        if case.verdict != "holds":
            return case
        count += 1
    if count == 0:
        return Case("inconclusive", PROVER, "", "", {}, reason="no model tests its hypotheses")
    if result.is_vacuous():  # by less than the rounding that a model must allow for
        return Case("inconclusive", PROVER, "", "", {}, reason="its hypotheses are contradictory")
    return _proved(result, f"{PROVER}; its hypotheses hold on numerical examples")


def _exact(value: Any) -> Any:
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return sympy.Rational(str(value)) if number else value
