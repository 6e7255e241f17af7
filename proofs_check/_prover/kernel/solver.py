"""The question that Z3 is asked: can these comparisons of polynomials with 0 all be true?

They are written in SMT-LIB over reals named v0, v1, ... Z3 never sees a division, because it
takes 1/0 to be some real number.
"""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import sympy
import z3

from proofs_check._prover.kernel.language import Refused, Term

# Z3's own count of its work, which is the same on every machine. This much takes a few seconds.
WORK_LIMIT = 300_000

OPERATORS = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "=", "!=": "distinct"}
REAL = re.compile(r"v\d+")

# Every query that Z3 has called unsatisfiable in this process, for a second solver to replay.
ACCEPTED: set[str] = set()


def comparison(value: Term, operator: str) -> str:
    """`value operator 0`, for a rational function whose denominators are known not to be 0."""
    return f"({OPERATORS[operator]} {_with_the_sign_of(value)} 0)"


def contradictory(formulas: Iterable[str]) -> bool:
    """True only if Z3 shows that no reals satisfy them all."""
    text = "".join(f"(assert {formula})" for formula in formulas)
    names = {name: f"x{place}" for place, name in enumerate(dict.fromkeys(REAL.findall(text)))}
    declarations = "".join(f"(declare-const {name} Real)" for name in names.values())
    query = declarations + REAL.sub(lambda match: names[match[0]], text)
    if not _unsatisfiable(query):
        return False
    ACCEPTED.add(query)
    return True


@lru_cache(maxsize=2**14)
def _unsatisfiable(query: str) -> bool:
    # Ctrl-C reaches only the main thread. Inside Z3's destructors it would be lost.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_ask_z3, query).result()


def _ask_z3(query: str) -> bool:
    for make in (lambda context: z3.Tactic("qfnra-nlsat", context).solver(), z3.SimpleSolver):
        solver = make(z3.Context())  # a fresh one, so that earlier questions change nothing
        solver.set(rlimit=WORK_LIMIT, ctrl_c=False)  # or Z3 would answer Ctrl-C with "unknown"
        solver.from_string(query)
        if (answer := solver.check()) != z3.unknown:
            return bool(answer == z3.unsat)
    return False


@lru_cache(maxsize=2**14)
def _with_the_sign_of(value: Term) -> str:
    numerator, denominator = sympy.fraction(sympy.together(value))
    return f"(* {_polynomial(numerator)} {_polynomial(denominator)})"


def _polynomial(value: Term) -> str:
    if value.is_Symbol:
        return str(value.name)
    if value.is_Rational:
        size = f"(/ {abs(value.p)}.0 {value.q}.0)"
        return f"(- {size})" if value < 0 else size
    if value.is_Add or value.is_Mul:
        return f"({'+' if value.is_Add else '*'} {' '.join(map(_polynomial, value.args))})"
    if value.is_Pow and value.exp.is_Integer and value.exp > 0:
        return f"(* {' '.join([_polynomial(value.base)] * int(value.exp))})"
    raise Refused(f"not a polynomial: {value}")
