"""A statement in plain notation and in TeX, as the kernel holds it.

A reader's idea of what was proved comes from here. Both notations share one walk over the term, so
they order and bracket it alike. A product is written without a sign. A sum or a mean extends over
the product that follows it, and no further.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import repeat
from typing import Any, ClassVar

import sympy

from proofs_check._prover.kernel.language import (
    COORDINATE,
    DRAW,
    ENTRY,
    PATH,
    ROUND,
    Defined,
    Guard,
    Label,
    Statement,
    T,
    Term,
    Total,
    Variable,
    n,
)

HALF = sympy.S.Half
SLOT = re.compile(r"#(\d)")  # where a definition's pattern takes an argument
NAME_OR_CALL = re.compile(r"[^(#^]*|[^(#]*\([^()]*\)")
FUNCTIONS = {sympy.log: "log", sympy.exp: "exp", sympy.Max: "max", sympy.Min: "min"}


@lru_cache(maxsize=2**14)  # the order of a sum or a product rests on the text of its parts
def text(part: Statement | Term, paths: bool = True) -> str:
    """In plain notation. With `paths`, a variable shows every index, even the path's omega."""
    return _Plain(paths).write(part)


def latex(part: Statement | Term, colours: bool = False, slashes: bool = False) -> str:
    """In TeX. With `colours`, a random variable has the colour "known" or "random".

    With `slashes`, a quotient stays on one line, as it does in an exponent or an argument.
    """
    return _TeX(colours=colours, slashes=slashes).write(part)


def sides(relation: Statement) -> tuple[Term, Term]:
    """Left and right, with the smaller side of an inequality on the left."""
    left, right = relation.args
    return (right, left) if relation.rel_op in (">", ">=") else (left, right)


def sides_text(statement: Statement) -> tuple[str, str]:
    left, right = sides(statement) if statement.is_Relational else (statement, sympy.true)
    return text(left), text(right)


def theorem_text(
    goal: Statement, given: Sequence[Statement], assumed: Mapping[str, Sequence[Statement]]
) -> str:
    groups = {"given": [x for x in given if x is not sympy.true], **assumed}
    lines = [f"{name}: {', '.join(map(text, group))}" for name, group in groups.items() if group]
    return "\n".join([*lines, f"then: {text(goal)}" if lines else text(goal)])


@dataclass(frozen=True)
class _Plain:
    """The walk over a term, in plain notation. `_TeX` replaces only how each part is set."""

    paths: bool = False
    # The indices that a definition sums its argument over. D(p) takes all of p, not one p_i.
    bound: frozenset[Term] = frozenset()

    signs: ClassVar[dict[str, str]] = {
        **{sign: f"%s {sign} %s" for sign in ("<", "<=", ">", ">=", "!=")},
        "==": "%s = %s",
        "not": "not %s",
        "and": " and ",
        "or": " or ",
        "implies": " => ",
        "iff": " <=> ",
        "times": " ",
        "guard": "%s if %s > 0 else 0",
        "d": "(d/d%s)",
        "abs": "abs(%s)",
        "sqrt": "sqrt(%s)",
        "name": "%s",
        "sum": "sum_%s",
        PATH.name: "E",
        DRAW.name: "E_t",
    }

    def write(self, part: Any) -> str:
        if isinstance(part, sympy.Expr):
            return self._term(part)
        if part.is_Relational:
            return self._form(part.rel_op, *map(self._term, part.args))
        if part.func is sympy.Not:
            return self._form("not", self._bracketed(self.write(part.args[0])))
        if is_equivalence(part):
            return self._joined("iff", part.args[0].args)
        if part.func in (sympy.And, sympy.Or, sympy.Implies):
            return self._joined(part.func.__name__.lower(), part.args)
        return self._other(part)

    def _joined(self, connective: str, parts: Iterable[Statement]) -> str:
        def clause(part: Statement) -> str:
            within_arrow = connective in ("implies", "iff") and part.func in (sympy.And, sympy.Or)
            bare = part.is_Relational or (within_arrow and not is_equivalence(part))
            return self.write(part) if bare else self._bracketed(self.write(part))

        return self.signs[connective].join(map(clause, parts))

    def _term(self, term: Term) -> str:
        if term.is_Add:
            return self._sum(term)
        if term.is_Mul or term.is_Pow or term.is_Rational:
            return self._product(term)
        if term.is_Symbol:
            return self._symbol(term)
        if isinstance(term, Variable):
            return self._variable(term)
        if isinstance(term, Defined):
            return self._defined(term)
        if term.func is Total:
            return self._total(*term.args)
        if term.func is Guard:
            condition, inner = map(self._term, term.args)
            return self._bracketed(self._form("guard", inner, condition))
        if term.is_Derivative:
            sign = "".join(self._form("d", self._term(x)) for x in term.variables)
            return sign + self._bracketed(self._term(term.expr), "[]")
        if term.func is sympy.Abs:
            return self._form("abs", self._term(term.args[0]))
        if term.func in FUNCTIONS:
            return self._call(FUNCTIONS[term.func], term.args)
        return "e" if term is sympy.E else self._other(term)

    def _sum(self, term: Term) -> str:
        """What is added comes before what is taken away, and named or short terms before others."""
        one_leads = len(term.args) == 2 and not {ROUND, T, n} & set(term.args)

        def place(part: Term) -> tuple[Any, ...]:
            last = part.is_Rational and not (one_leads and part == 1)
            size = sum(x.is_Atom and x != -1 for x in sympy.preorder_traversal(part))
            return _is_negative(part), last, not isinstance(part, Defined), size, text(part)

        first, *rest = map(self._summand, sorted(term.args, key=place))
        return first + "".join(f" - {x[1:]}" if x.startswith("-") else f" + {x}" for x in rest)

    def _summand(self, term: Term) -> str:
        return self._bracketed(self._term(term)) if term.is_Add else self._term(term)

    def _product(self, term: Term) -> str:
        number, factors = _number_and_factors(term)
        above = [factor for factor in factors if not _is_divisor(factor)]
        below = [_power(x.base, -x.exp) for x in factors if _is_divisor(x)]
        above += [sympy.Integer(abs(number.p))] * (abs(number.p) != 1)
        below += [sympy.Integer(number.q)] * (number.q != 1)
        sign = "-" if number < 0 else ""
        if not below:
            return sign + self._factors(above)
        is_root_tall = any(_is_root(x) and x.base.as_numer_denom()[1] != 1 for x in above)
        tall = [x for x in above if x.has(Total) or (is_root_tall and _is_root(x))]
        quotient = self._quotient([factor for factor in above if factor not in tall], below)
        if not tall:
            return sign + quotient
        return sign + self._coefficient(quotient) + self.signs["times"] + self._factors(tall)

    def _factors(self, factors: Sequence[Term]) -> str:
        """Side by side, with square roots gathered under one sign."""
        roots = [factor for factor in factors if _is_root(factor)]
        ordered = sorted((factor for factor in factors if factor not in roots), key=_place)
        if roots:
            under = sympy.Mul(*(root.base for root in roots))
            ordered.insert(sum(not x.has(Total) for x in ordered), _power(under, HALF))
        written = [self._factor(x, is_last=i == len(ordered)) for i, x in enumerate(ordered, 1)]
        return self.signs["times"].join(written) or "1"

    def _factor(self, factor: Term, is_last: bool) -> str:
        if _is_root(factor):
            return self._form("sqrt", self._term(factor.base))
        if factor.is_Pow:
            return self._raised(factor.base, factor.exp)
        if factor.is_Integer:
            return str(factor)
        is_open = factor.is_Add or factor.is_Mul or (factor.func is Total and not is_last)
        return self._bracketed(self._term(factor)) if is_open else self._term(factor)

    def _base(self, term: Term) -> str:
        """A term that an exponent, or a slot of a pattern, must take whole."""
        is_whole = term.is_Symbol or (term.is_Integer and term >= 0)
        is_whole = is_whole or term.func in (Variable, Guard, sympy.Abs, sympy.Max, sympy.Min)
        if isinstance(term, Defined):
            is_whole = bool(NAME_OR_CALL.fullmatch(self._pattern(term)))
        return self._term(term) if is_whole else self._bracketed(self._term(term))

    def _defined(self, term: Defined) -> str:
        pattern = self._pattern(term)

        def argument(slot: re.Match[str]) -> str:
            place = int(slot[1]) - 1
            value, summed = term.arguments[place], _summed_over(term.label, place)
            inner = replace(self, bound=self.bound | summed)
            before, after = pattern[: slot.start()].rstrip(), pattern[slot.end() :].lstrip()
            if before.endswith((*"([{,",)) and after.startswith((*")]},", r"\right")):
                return inner._script(value)
            return inner._base(value)

        return SLOT.sub(argument, pattern)

    def _total(self, index: Term, inner: Term) -> str:
        if index in self.bound:  # this sum binds it afresh
            return replace(self, bound=self.bound - {index})._total(index, inner)
        is_mean = index in (PATH, DRAW)
        sign = self.signs[index.name] if is_mean else self._form("sum", index.name)
        if is_mean and inner.func is not Total:
            return sign + self._bracketed(self._term(inner), "[]")
        is_open = inner.is_Add or _is_negative(inner)
        return f"{sign} {self._bracketed(self._term(inner)) if is_open else self._term(inner)}"

    def _call(self, name: str, arguments: Sequence[Term]) -> str:
        return self._form("name", name) + self._bracketed(", ".join(map(self._script, arguments)))

    def _quotient(self, above: Sequence[Term], below: Sequence[Term]) -> str:
        numerator, denominator = self._factors(above), self._factors(below)
        is_whole = len(below) == 1 and below[0].func is not Total
        return f"{numerator}/{denominator if is_whole else self._bracketed(denominator)}"

    def _coefficient(self, quotient: str) -> str:
        return quotient if quotient.startswith(r"\frac") else self._bracketed(quotient)

    def _form(self, name: str, *parts: str) -> str:
        return self.signs[name] % parts

    def _bracketed(self, inner: str, pair: str = "()") -> str:
        return pair[0] + inner + pair[1]

    def _script(self, term: Term) -> str:
        return self._term(term)

    def _raised(self, base: Term, exponent: Term) -> str:
        return f"{self._base(base)}^{self._base(exponent)}"

    def _symbol(self, symbol: Term) -> str:
        return _name(symbol)

    def _variable(self, variable: Variable) -> str:
        indices = _indices(variable, frozenset() if self.paths else self.bound)
        indices += [PATH.name] * (self.paths and PATH in variable.indices)
        return variable.label.text + (f"[{','.join(indices)}]" if indices else "")

    def _pattern(self, definition: Defined) -> str:
        return definition.label.text

    def _other(self, part: Any) -> str:
        """What lies outside the language is printed only to be refused."""
        return str(part)


@dataclass(frozen=True)
class _TeX(_Plain):
    colours: bool = False
    slashes: bool = False

    signs: ClassVar[dict[str, str]] = {
        "<": "%s < %s",
        "<=": r"%s \leq %s",
        ">": "%s > %s",
        ">=": r"%s \geq %s",
        "!=": r"%s \neq %s",
        "==": "%s = %s",
        "not": r"\text{not } %s",
        "and": r" \;\text{ and }\; ",
        "or": r" \;\text{ or }\; ",
        "implies": r" \;\Rightarrow\; ",
        "iff": r" \;\Leftrightarrow\; ",
        "times": r" \, ",
        "guard": r"%s \text{ if } %s > 0 \text{, else } 0",
        "d": r"\frac{\partial}{\partial %s}",
        "abs": r"\left|%s\right|",
        "sqrt": r"\sqrt{%s}",
        "name": r"\%s",
        "sum": r"\sum_%s",
        PATH.name: r"\mathbb{E}",
        DRAW.name: r"\mathbb{E}_t",
    }

    def _quotient(self, above: Sequence[Term], below: Sequence[Term]) -> str:
        if self.slashes:
            return super()._quotient(above, below)
        numerator, denominator = (
            self._term(x[0]) if len(x) == 1 and x[0].is_Add else self._factors(x)
            for x in (above, below)
        )
        return rf"\frac{{{numerator}}}{{{denominator}}}"

    def _bracketed(self, inner: str, pair: str = "()") -> str:
        is_tall = r"\frac" in inner or r"\sum" in inner
        return rf"\left{pair[0]}{inner}\right{pair[1]}" if is_tall else pair[0] + inner + pair[1]

    def _call(self, name: str, arguments: Sequence[Term]) -> str:
        if name == "exp" and sympy.count_ops(arguments[0]) <= 2 and not self.slashes:
            return self._raised(sympy.Symbol("e"), arguments[0])
        return super()._call(name, arguments)

    def _script(self, term: Term) -> str:
        return replace(self, slashes=True)._term(term)

    def _raised(self, base: Term, exponent: Term) -> str:
        return f"{self._base(base)}^{{{self._script(exponent)}}}"

    def _symbol(self, symbol: Term) -> str:
        name = str(sympy.latex(sympy.Symbol(_name(symbol))))
        return re.sub(r"^[A-Za-z]{2,}", r"\\mathrm{\g<0>}", name)

    def _variable(self, variable: Variable) -> str:
        name, indices = variable.label.tex, ",".join(_indices(variable, self.bound))
        if indices:
            name = (f"{{{name}}}" if "_" in name else name) + f"_{{{indices}}}"
        return self._coloured(name, variable)

    def _defined(self, term: Defined) -> str:
        name = super()._defined(term)
        return name if term.arguments else self._coloured(name, term)

    def _coloured(self, name: str, term: Term) -> str:
        varies_with = _varies_with(term) if self.colours else set()
        if PATH not in varies_with:
            return name
        return rf"{{\color{{{'random' if DRAW in varies_with else 'known'}}} {name}}}"

    def _pattern(self, definition: Defined) -> str:
        return definition.label.tex

    def _other(self, part: Any) -> str:
        return str(sympy.latex(part))


def is_equivalence(statement: Statement) -> bool:
    """Whether it is "a implies b, and b implies a"."""
    if statement.func is not sympy.And or [x.func for x in statement.args] != [sympy.Implies] * 2:
        return False
    there, back = statement.args
    return bool(there.args == back.args[::-1])


def definition(term: Defined) -> Term:
    """Its body, in which a parameter that stands for a whole vector shows its index."""
    label = term.label
    vectors = {
        slot: Variable(Label(text(slot), latex(slot), "", indices, sympy.false))
        for place, slot in enumerate(label.slots)
        if (indices := _summed_over(label, place))
    }
    return label.body.xreplace(vectors)


def _summed_over(label: Label, place: int) -> frozenset[Term]:
    """The indices that are bound wherever a definition uses this parameter."""

    def bound_at_each_use(part: Term, bound: frozenset[Term]) -> list[frozenset[Term]]:
        if part == label.slots[place]:
            return [bound]
        if part.func is Total:
            return bound_at_each_use(part.args[1], bound | {part.args[0]})
        if isinstance(part, Defined):
            inner = (bound | _summed_over(part.label, i) for i in range(len(part.arguments)))
            pairs = zip(part.arguments, inner, strict=True)
        else:
            pairs = zip(part.args, repeat(bound))
        return [use for pair in pairs for use in bound_at_each_use(*pair)]

    uses = bound_at_each_use(label.body, frozenset())
    return frozenset.intersection(*uses) & {COORDINATE, ENTRY} if uses else frozenset()


def _varies_with(term: Term) -> set[Term]:
    if isinstance(term, Variable):
        return term.varies_with
    parts = (term.label.body, *term.arguments) if isinstance(term, Defined) else term.args
    if term.func is Total:
        return _varies_with(parts[1]) - {parts[0]}
    return set().union(*map(_varies_with, parts))


def _name(symbol: Term) -> str:
    """Python reserves the word lambda."""
    return re.sub(r"^lam(?![a-z])", "lambda", symbol.name)


def _indices(variable: Variable, bound: frozenset[Term]) -> list[str]:
    """The round and then the coordinate, as in the paper."""
    indices = [index for index in variable.indices if index not in {PATH, *bound}]
    ordered = sorted(indices, key=lambda index: index.is_Symbol and index != ROUND)
    return [text(index).replace(" ", "") for index in ordered]


def _number_and_factors(term: Term) -> tuple[Any, list[Term]]:
    factors = sympy.Mul.make_args(term)
    number = sympy.Mul(*(factor for factor in factors if factor.is_Rational))
    return number, [factor for factor in factors if not factor.is_Rational]


def _is_negative(term: Term) -> bool:
    return bool(_number_and_factors(term)[0] < 0)


def _is_root(factor: Term) -> bool:
    return bool(factor.is_Pow and factor.exp == HALF)


def _is_divisor(factor: Term) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp < 0)


def _power(base: Term, exponent: Term) -> Term:
    return base if exponent == 1 else sympy.Pow(base, exponent, evaluate=False)


def _place(factor: Term) -> tuple[Any, ...]:
    """The customary order: numbers, Greek letters, Latin ones, variables, functions and sums."""
    base = factor.base if factor.is_Pow else factor
    is_coefficient = base.is_Add and len(base.free_symbols) == 1 and base.is_polynomial()
    kinds = (
        factor.is_Rational,
        is_coefficient and not base.has(Variable, Defined, Total),  # such as 1 + lambda
        base.is_Symbol,
        isinstance(base, Variable),
        isinstance(base, Defined),
        not base.has(Total) and base.is_Add,
        not base.has(Total),
        factor.func is not Total,
        True,
    )
    name = "" if base.is_Rational else text(base)
    return (
        [bool(kind) for kind in kinds].index(True),
        factor.is_Pow,
        len(name) == 1,
        name.isupper(),
        name,
    )
