"""A claim and the steps of its proof."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from proofs_check._runner.appendix import KEYS
from proofs_check._runner.cases import Cases

Check = Callable[..., Cases]
Role = Literal["step", "result", "program", "counterexample", "printed", "misprint"]
MUST_FAIL = ("counterexample", "misprint")


@dataclass(frozen=True)
class Description:
    """What the author of a step says of it."""

    name: str
    title: str
    text: str
    formula: str
    role: Role
    by: str
    plot: str | None
    covers: tuple[str, ...]
    cross_check: bool


@dataclass(frozen=True)
class Step(Description):
    check: Check
    faults: Mapping[str, Mapping[str, Any]]


class Claim:
    """A statement with its proof. A claim's file binds one to the name `claim`.

    The file's docstring gives the title, and says in words what is claimed. It may hold TeX
    between dollar signs.

    Parameters
    ----------
    *formulas : str
        The result in TeX, in place of the docstring's indented paragraphs. Nothing checks it. A
        proved claim needs none, because its result is printed from the theorem.
    section : str, optional
        The section of the paper's appendix that makes the claim, such as "A.3". Leave it out for
        a claim that is not the paper's.
    errata : sequence of str
        The ids of the errata that concern it.
    caveat : str
        A sentence to print wherever the verdict is.

    Examples
    --------
    >>> from proofs_check import at_most
    >>> claim = Claim("2^{10} > 10^3")
    >>> @claim.step(role="result", faults={"2^9": {"power": 9}})
    ... def kilobyte(run, power=10):
    ...     yield at_most(10**3, 2**power)
    """

    def __init__(
        self,
        *formulas: str,
        section: str | None = None,
        errata: Sequence[str] = (),
        caveat: str = "",
    ) -> None:
        self._caveat = caveat
        self._formulas, self._section, self._errata = formulas, section, _as_tuple(errata)
        self._steps: list[Step] = []

    def step(
        self,
        formula: str = "",
        *,
        role: Role = "step",
        by: str = "",
        faults: Mapping[str, Mapping[str, Any]] | None = None,
        plot: str | None = None,
        covers: str | Sequence[str] = (),
        cross_check: bool = False,
    ) -> Callable[[Check], Check]:
        """Add a generator function `check(run)` that yields comparisons. Its docstring names it.

        Parameters
        ----------
        formula : str
            The step in TeX. A proved step is printed from its theorem instead.
        role : {"step", "result", "program", "counterexample", "printed", "misprint"}
            A "step" or a "result" must hold, and the results give the claim's tightness. A
            "program" is a result about running code, which can only be sampled. A
            "counterexample" must be refuted, and makes the claim an erratum. Where a claim differs
            from the paper's, the last two check the paper's: "printed" must hold, and "misprint"
            must be refuted.
        by : str
            How the sides were computed, such as "all sample paths".
        faults : mapping, optional
            For each planted fault, its name and the keyword arguments that plant it. `check` is
            run again with them, and must then be refuted.
        plot : str, optional
            An input to draw the two sides and the tightness against, in the report.
        covers : str or sequence of str
            The displayed formulas of the appendix that the step checks, such as "(13)".
        cross_check : bool, default False
            Whether the step only tests a proof against numbers. It must hold like any other, but
            the claim counts as proved without it.

        Returns
        -------
        callable
            A decorator, which returns `check` unchanged.
        """
        if role not in get_args(Role):
            raise ValueError(f"role must be one of {', '.join(get_args(Role))}, not {role!r}")
        if not isinstance(formula, str):
            raise TypeError("formula must be text: write @claim.step(), with brackets")
        if faults and role in MUST_FAIL:
            raise ValueError(f"a {role} is refuted anyway: plant faults in the repair")
        keys = _as_tuple(covers)
        if unknown := set(keys) - KEYS:
            raise ValueError(f"covers names no formula of the appendix: {sorted(unknown)}")

        def add(check: Check) -> Check:
            for arguments in (faults or {}).values():
                inspect.signature(check).bind(None, **arguments)
            name = check.__name__
            title, text = title_and_text(check.__doc__, name)
            step = Step(
                name, title, text, formula, role, by, plot, keys, cross_check, check, faults or {}
            )
            self._steps.append(step)
            return check

        return add


def title_and_text(docstring: str | None, name: str) -> tuple[str, str]:
    title, _, text = inspect.cleandoc(docstring or name).partition("\n\n")
    return " ".join(title.split()).rstrip("."), text


def _as_tuple(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
