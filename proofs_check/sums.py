"""Proofs about sums over coordinates and rounds, and about expectations.

A statement is written with variables, which have indices, and with totals over those indices. An
`Argument` proves it from a `Setting`, and a `Model` holds it against numbers. `COORDINATE` runs to
`n`, `ENTRY` to `d` and `ROUND` to `T`, and `PATH` runs over a finite probability space.
"""

from proofs_check._prover.argument import (
    Argument,
    Fact,
    Result,
    Setting,
    expected_sum,
    mean,
    mean_given_past,
    sum_i,
    sum_j,
    sum_t,
)
from proofs_check._prover.kernel.language import (
    COORDINATE,
    ENTRY,
    PATH,
    ROUND,
    Guard,
    Refused,
    Statement,
    Term,
)
from proofs_check._prover.names import define, symbol, variable
from proofs_check._steps.models import Model

# The sizes of the indices. They equal the kernel's symbols of these names.
n = symbol("n", "The number of weights, which the coordinate $i$ counts.")
d = symbol("d", "The number of entries of $x$, which $j$ counts.")
T = symbol("T", "The number of rounds, which $t$ counts.")

__all__ = [
    "COORDINATE",
    "ENTRY",
    "PATH",
    "ROUND",
    "Argument",
    "Fact",
    "Guard",
    "Model",
    "Refused",
    "Result",
    "Setting",
    "Statement",
    "T",
    "Term",
    "d",
    "define",
    "expected_sum",
    "mean",
    "mean_given_past",
    "n",
    "sum_i",
    "sum_j",
    "sum_t",
    "symbol",
    "variable",
]
