"""Giving names to symbols, variables and definitions, which a reader must not mistake."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import sympy

from proofs_check._prover.citing import exact
from proofs_check._prover.kernel.language import (
    COORDINATE,
    ENTRY,
    PATH,
    ROUND,
    Defined,
    Label,
    Refused,
    Statement,
    Term,
    Total,
    Variable,
    is_plain,
)
from proofs_check._prover.printing import SLOT, latex, text

FUNCTIONS = {"abs", "exp", "log", "max", "min", "sqrt"}
LIKE_A_FORMULA = re.compile(r"^\d|^$|[\s+\-/(<=>]|[\^*]\w")
# The letters that the printer uses for Euler's number and for a mean.
EULER, MEAN = sympy.symbols("e E", cls=sympy.Dummy)
# Each object that `symbol` has returned, and its meaning. Equal symbols may differ in meaning.
_DESCRIBED: list[tuple[Term, str]] = []


def symbol(name: str, meaning: str) -> Term:
    """A real number, with a sentence for the report's table of notation.

    The sentence is shown for a claim whose file makes or imports the symbol at its top level.

    Parameters
    ----------
    name, meaning : str
        Its name, and what it stands for.

    Returns
    -------
    sympy.Symbol
        Equal to `sympy.Symbol(name, real=True)`.

    Examples
    --------
    >>> symbol("gamma", "The exploration rate.") > 0
    gamma > 0
    """
    made = sympy.Symbol.__xnew__(sympy.Symbol, name, real=True)  # not the one in SymPy's cache
    _DESCRIBED.append((made, meaning))
    return made


def meanings_in(namespaces: Iterable[Mapping[str, object]]) -> dict[Term, str]:
    """What the symbols that these files make or import stand for."""
    held = {id(value) for namespace in namespaces for value in namespace.values()}
    return {made: meaning for made, meaning in _DESCRIBED if id(made) in held}


def variable(
    name: str, *indices: Term, meaning: str = "", tex: str | None = None, known: bool = False
) -> Term:
    """A real number for each value of its indices.

    Parameters
    ----------
    name : str
        Its name in plain text, which is also its keyword in `result.at(name=term)`.
    *indices
        Any of `COORDINATE`, `ENTRY`, `ROUND` and `PATH`. With `PATH` it is random.
    meaning : str
        A sentence for the report's table of notation.
    tex : str, optional
        Its name in TeX, without the indices.
    known : bool, default False
        Whether a random variable is known before the draw of its round.

    Returns
    -------
    sympy.Expr
        Its value in round t. `.in_round(ROUND + 1)` gives that in the next.

    Examples
    --------
    >>> variable("p", COORDINATE, ROUND, PATH, known=True).in_round(ROUND + 1).indices
    (i, t + 1, omega)
    """
    if len({*indices} & {COORDINATE, ENTRY, ROUND, PATH}) != len(indices):
        raise ValueError(f"{name} may have each of COORDINATE, ENTRY, ROUND and PATH only once")
    label = Label(name, tex or sympy.latex(sympy.Symbol(name)), meaning, indices, sympy.S(known))
    return Variable(label, ROUND) if ROUND in indices else Variable(label)


def define(
    name: str, *parameters: Term, body: Term, meaning: str = "", tex: str | None = None
) -> Callable[..., Term]:
    """Name a term. The prover reads the body, and the reader sees the name.

    Parameters
    ----------
    name : str
        Its name in plain text. The arguments follow it in brackets, unless it places them itself
        with #1, #2 and so on.
    *parameters : sympy.Symbol
        The symbols of the body that its arguments replace.
    body : sympy.Expr
        What it stands for.
    meaning : str
        A sentence for the report's table of notation.
    tex : str, optional
        Its name in TeX, in the same form as `name`.

    Returns
    -------
    callable
        Takes a term for each parameter.

    Examples
    --------
    >>> from proofs_check import prove
    >>> x, y = sympy.symbols("x y", real=True)
    >>> square = define("sq", x, body=x**2)
    >>> prove(square(x - y) >= 0).proved
    True
    """
    if len({*filter(is_plain, parameters)}) != len(parameters):
        raise ValueError(f"the parameters of {name} must be different symbols with real=True")
    if name.partition("(")[0] in FUNCTIONS:
        raise ValueError(f"{name} already has a meaning, so a definition needs another name")
    slots = [str(place + 1) for place in range(len(parameters))]
    places = ", ".join(f"#{slot}" for slot in slots)
    plain, tex = (x if "#" in x or not places else f"{x}({places})" for x in (name, tex or name))
    for pattern in (plain, tex):
        if set(SLOT.findall(pattern)) != set(slots):
            raise ValueError(f"{pattern} must show each of its {len(slots)} arguments, and no more")
    return partial(_applied, Label(plain, tex, meaning, parameters, exact(body)))


def check_names(*statements: Statement) -> None:
    """Refuse statements in which a reader would take one thing for another."""
    things = {thing for statement in statements for thing in _named_things(statement)}
    spellings = [(x.text, x.tex) if isinstance(x, Label) else (text(x), latex(x)) for x in things]
    for names in zip(*spellings, strict=True):
        if twice := {name for name in names if names.count(name) > 1}:
            raise Refused(f"two different things are called {min(twice)}")


def _named_things(whole: Statement | Term, parameters: Sequence[Term] = ()) -> Iterator[Term]:
    """The symbols and labels that a reader meets in it, and in the definitions that it uses."""
    for part in sympy.preorder_traversal(whole):
        if isinstance(part, Defined):
            yield part.label
            yield from _named_things(part.label.body, part.label.slots)
        elif isinstance(part, Variable):
            _check_is_a_name(part.label.text)
            yield from (part.label, *part.label.slots)
        elif part.is_Symbol and part not in parameters:
            _check_is_a_name(part.name)
            yield part
        elif part is sympy.E or part.func is sympy.exp:
            yield EULER
        elif part.func is Total and part.args[0] == PATH:
            yield MEAN


def _check_is_a_name(name: str) -> None:
    if LIKE_A_FORMULA.search(name):
        raise Refused(f"a reader would take the name {name!r} for a number or a formula")


def _applied(label: Label, *arguments: Term) -> Term:
    if len(arguments) != len(label.slots):
        raise TypeError(f"{label.text} takes {len(label.slots)} arguments, not {len(arguments)}")
    return Defined(label, *map(exact, arguments))
