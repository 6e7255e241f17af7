"""Citing an earlier theorem, at chosen values and with a weight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy

from proofs_check._prover.kernel.language import Refused, Term, Variable
from proofs_check._prover.kernel.rules import Theorem, content
from proofs_check._prover.kernel.substitution import unfold
from proofs_check._prover.record import Citation, Proved


@dataclass(frozen=True)
class Instance:
    """A theorem at some values. `weight * instance` says how much of it to use."""

    proof: Proved | None
    values: Mapping[Term, Term]
    weight: Term = sympy.S.One

    def __rmul__(self, weight: Term) -> "Instance":
        return replace(self, weight=exact(weight) * self.weight)

    @property
    def theorem(self) -> Theorem:
        if self.proof is None:
            raise Refused("a lemma has not been proved")
        return self.proof.theorem

    def citations(self, weight: Term | None) -> tuple[Citation, ...]:
        """A lemma that is no step of a claim has no name, so it passes on what it cites itself."""
        assert self.proof is not None
        if self.proof.step is None:
            return tuple(use._replace(weight=None) for use in self.proof.uses)
        return (Citation("step", self.proof.step, weight),)


class Citable:
    """What a later proof can cite."""

    proof: Proved | None

    def at(self, **values: Any) -> Instance:
        """This statement with terms in place of the symbols or variables of these names."""
        if self.proof is None or not self.proof.is_genuine:
            return Instance(None, {})  # the proof that cites it will be refused
        names = {_name(part): part for part in unknowns(self.proof.theorem)}
        if missing := values.keys() - names.keys():
            raise ValueError(f"the statement has no symbol {', '.join(sorted(missing))}")
        return Instance(self.proof, {names[name]: exact(x) for name, x in values.items()})

    def __rmul__(self, weight: Term) -> Instance:
        return self.at().__rmul__(weight)


def unknowns(theorem: Theorem) -> list[Term]:
    """Its symbols and then its variables, in a fixed order, on which Z3's work depends."""
    hypotheses, goal, _ = content(theorem)
    whole = sympy.Tuple(*map(unfold, (goal, *hypotheses)))
    return [x for kind in (sympy.Symbol, Variable) for x in sorted(whole.atoms(kind), key=_name)]


def exact(value: Any) -> Term:
    return sympy.sympify(value, strict=True)


def _name(part: Term) -> str:
    return str(part.label.text if isinstance(part, Variable) else part.name)
