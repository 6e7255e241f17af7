"""Holding a theorem about sums against numbers, such as those of a run of `fast`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy

from proofs_check._prover.argument import Result
from proofs_check._prover.kernel.language import (
    PATH,
    ROUND,
    SIZES,
    Statement,
    Term,
    Total,
    Variable,
    is_plain,
)
from proofs_check._prover.kernel.substitution import unfold
from proofs_check._prover.numerical import AXES, Array, Values
from proofs_check._prover.printing import text
from proofs_check._runner.cases import FLOAT, ROUNDING, Case, at_most


@dataclass(frozen=True)
class Model(Values):
    """Numbers for the symbols and variables of a statement. `model(term)` evaluates a term.

    Parameters
    ----------
    values : mapping
        A number for each symbol, and an array for each variable. The array's axes are (entry, path,
        round, coordinate), of which the first may be left out and any may have length 1. It has a
        round T + 1 if a statement mentions one.
    probabilities : array_like, default 1
        Those of the paths.
    draws : array_like of shape (paths, T), optional
        What each path drew in each round. Without it nothing random is known before a draw.
    inputs : dict, optional
        What to print beside a comparison.

    Examples
    --------
    >>> from proofs_check.sums import COORDINATE, n, sum_i, variable
    >>> p = variable("p", COORDINATE)
    >>> Model({n: 2, p: [0.25, 0.5]}).compare(sum_i(p) <= 1).tightness
    0.75
    """

    inputs: dict[str, Any] = field(default_factory=dict)

    def with_values(self, values: Mapping[Term, Array]) -> "Model":
        """The same model, with more values or with other ones."""
        return replace(self, values={**self.values, **values})

    def compare(self, inequality: Statement, factor: float = 1.0) -> Case:
        """left <= factor right, at the indices where it is nearest to failing."""
        sides = self._rounded_sides(inequality)
        left, right = np.broadcast_arrays(sides[0], factor * sides[1])
        worst = np.argmax(left - right)
        return at_most(left.flat[worst], right.flat[worst], **self.inputs)

    def check(self, statement: Statement) -> Case:
        """Any statement, at every index: its relative excess is at most a rounding error."""
        case = at_most(np.max(self.excess(statement)) - ROUNDING[FLOAT], 0, **self.inputs)
        return replace(case, statement=text(statement))

    def test(self, result: Result, factor: float = 1.0) -> Case:
        """`compare` for a theorem's goal. If a hypothesis fails, it is inconclusive instead."""
        return self.outside(result) or self.compare(result.goal, factor)

    def outside(self, result: Result) -> Case | None:
        """An inconclusive case that names the theorem's hypothesis that fails here, if any."""
        reason = next(self._objections(result), None)
        if reason is None:
            return None
        return replace(at_most(0, 0, **self.inputs), verdict="inconclusive", reason=reason)

    def _rounded_sides(self, inequality: Statement) -> list[Array]:
        with np.errstate(all="ignore"):
            return [self._rounded(unfold(x)).value for x in (inequality.lts, inequality.gts)]

    def _objections(self, result: Result) -> Iterator[str]:
        hypotheses = result.hypotheses
        yield from self._misfits(sympy.Tuple(*map(unfold, (*hypotheses, result.goal))))
        for hypothesis in hypotheses:
            # With this margin, rounding cannot let both x <= y and x > y pass.
            if not np.max(self.excess(hypothesis, margin=ROUNDING[FLOAT])) <= ROUNDING[FLOAT]:
                groups = result.proof.assumed.items()
                name = next((f' of "{x}"' for x, group in groups if hypothesis in group), "")
                yield f"the model breaks the hypothesis {text(hypothesis)}{name}"

    def _misfits(self, whole: Term) -> Iterator[str]:
        """The ways in which the numbers vary more than the statements allow."""
        chances = np.ravel(self.probabilities)
        if chances.min() <= 0 or abs(chances.sum() - 1) > ROUNDING[FLOAT]:
            yield "the probabilities of the paths must be positive and sum to 1"
        variables = sorted({x.in_round(ROUND) for x in whole.atoms(Variable)}, key=text)
        indices = {total.args[0] for total in whole.atoms(Total)}
        indices.update(*(variable.indices for variable in variables))
        sizes = {SIZES[index] for index in indices if SIZES[index] != 1}
        symbols = sorted({*filter(is_plain, whole.free_symbols), *sizes}, key=text)
        for name in (*symbols, *variables):
            if name not in self.values:
                yield f"the model has no value for {text(name)}"
        for symbol in symbols:
            if np.ndim(self.values[symbol]):
                yield f"{symbol} is one number, but the model gives it an array"
            if symbol in sizes and (self.values[symbol] < 1 or self.values[symbol] % 1):
                yield f"{symbol} counts an index, so it must be a whole number from 1"
        for variable in variables:
            yield from self._misfits_of(variable)

    def _misfits_of(self, variable: Term) -> Iterator[str]:
        array, name = self._array(variable), variable.label.text
        for index, axis in AXES.items():
            size = np.size(self.probabilities) if index == PATH else self.values.get(SIZES[index])
            if index not in variable.indices and np.ptp(array, axis=axis).any():
                yield f"{name} lacks the index {index}, but its values change with it"
            if size and array.shape[axis] not in (1, size, size + (index == ROUND)):
                yield f"{name} has {array.shape[axis]} values along {index}, and not {size}"
        if variable.label.body and PATH in variable.indices:
            now = self._in_its_rounds(variable) * np.ones((np.size(self.probabilities), 1, 1))
            if not np.allclose(self._mean_given_past(now), now, rtol=ROUNDING[FLOAT], atol=0):
                yield f"{name} is said to be known before the draw, but its values depend on it"
