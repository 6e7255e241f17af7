"""A statement in plain text, as the kernel read it: SymPy simplifies x / x before that."""

import re
from collections.abc import Mapping, Sequence

from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from proofs_check._prover.kernel.language import PATH, Defined, Statement, Term, Variable


def text(part: Statement | Term) -> str:
    return str(_Printer().doprint(part))


def sides(relation: Statement) -> tuple[Term, Term]:
    """Left and right, with the smaller side of an inequality on the left."""
    left, right = relation.args
    return (right, left) if relation.rel_op in (">", ">=") else (left, right)


def sides_text(statement: Statement) -> tuple[str, str]:
    left, right = sides(statement) if statement.is_Relational else (statement, True)
    return text(left), text(right)


def theorem_text(
    goal: Statement, given: Sequence[Statement], assumed: Mapping[str, Sequence[Statement]]
) -> str:
    groups = {"given": given, **assumed}
    lines = [f"{name}: {', '.join(map(text, group))}" for name, group in groups.items() if group]
    return "\n".join([*lines, f"then: {text(goal)}" if lines else text(goal)])


class _Printer(StrPrinter):  # type: ignore[misc]
    def _print_Guard(self, guard: Term) -> str:
        condition, inner = map(self._print, guard.args)
        return f"({inner} if {condition} > 0 else 0)"

    def _print_Total(self, total: Term) -> str:
        index, inner = total.args
        return f"{'E' if index == PATH else f'sum_{index}'}[{self._print(inner)}]"

    def _print_Defined(self, term: Defined) -> str:
        arguments = [self._print(argument) for argument in term.arguments]
        return re.sub(r"#(\d)", lambda match: arguments[int(match[1]) - 1], term.label.text)

    def _print_Variable(self, term: Variable) -> str:
        indices = ",".join(self._print(index) for index in term.indices if index != PATH)
        return f"{term.label.text}[{indices.replace(' ', '')}]"

    def _print_Relational(self, relation: Statement) -> str:
        left, right = map(self._print, relation.args)
        return f"{left} {relation.rel_op.replace('==', '=')} {right}"

    def _print_Or(self, statement: Statement) -> str:
        return str(self.stringify(statement.args, " or ", PRECEDENCE["And"]))

    def _print_And(self, statement: Statement) -> str:
        return str(self.stringify(statement.args, " and ", PRECEDENCE["And"]))
