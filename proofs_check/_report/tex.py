"""TeX as MathML for the page, and as Unicode text for the terminal. Libraries convert it."""

import html
import re
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup
from pylatexenc import latex2text

# The markup of a docstring. As in Pandoc, "$5 and $10" is no formula.
MATH = re.compile(r"\$\$(?P<display>.+?)\$\$|\$(?!\s)(?P<inline>[^$]+?)(?<!\s)\$(?!\d)", re.DOTALL)
LEAD_IN = re.compile(r"^\*\*([^*]+)\*\*")

# TeX can also ask for links and styles, which a page must not take from a claim's text.
ALLOWED = {"accent", "columnalign", "fence", "form", "linethickness", "mathvariant", "width"}
ALLOWED |= {"stretchy", "maxsize", "minsize", "lspace", "rspace", "movablelimits", "mathcolor"}
MINUS = "\N{MINUS SIGN}"
CONNECTIVES, SIGNS = {"⇒", "⇔", "and", "or"}, {*"=<>≤≥≠+", MINUS}
PRIMES = {"\N{PRIME}", "\N{DOUBLE PRIME}"}
LONGEST_UNBROKEN = 32  # characters of TeX
LONGEST_PIECE = 24  # signs and letters, after which a list of arguments may be cut
FUNCTIONS, THIN_SPACE = {"exp", "log", "max", "min", "sup", "tanh"}, "0.167em"
BREAK = Markup("<wbr>")
SCRIPTS = {"msub", "msup", "msubsup", "munder", "munderover"}
OPENING, CLOSING = {*"([{"}, {*")]}"}


@cache
def as_mathml(tex: str, large: bool = False) -> Markup:
    """One or more `math` elements. TeX that cannot be read is shown as it was written."""
    try:
        (row,) = convert_to_element(tex)
    except Exception:  # the library's errors share no base class
        return Markup("<code>{}</code>").format(tex)
    for element in row.iter():
        element.attrib = {name: x for name, x in element.attrib.items() if name in ALLOWED}
        element.text = element.text and html.unescape(element.text)
    _lower_primes(row)
    _space_as_tex_does(row)
    attributes = {"displaystyle": "true"} if large else {}
    return BREAK.join(
        Markup(tostring(math, encoding="unicode", short_empty_elements=False))
        for math in _pieces(row, attributes, may_break=len(tex) > LONGEST_UNBROKEN)
    )


def _lower_primes(row: Element) -> None:
    """A font's prime is already small and raised. As an exponent too, it all but vanishes."""
    for script in [x for x in row.iter() if x.tag in ("msup", "msubsup") and x[-1].text in PRIMES]:
        base, *subscript, prime = script
        primed = Element("mrow")
        primed.extend([base, prime])
        script.tag = "msub" if subscript else "mrow"
        script[:] = [primed, *subscript]


def _space_as_tex_does(parent: Element, is_script: bool = False) -> None:
    """A browser spaces every sign alike, and the names of functions not at all."""
    for place, child in enumerate(parent):
        follows_operand = place > 0 and _is_operand(parent[place - 1])
        is_tight = child.text in ("/", ".") or (child.text == MINUS and not follows_operand)
        if child.text in FUNCTIONS and parent.tag not in SCRIPTS:
            is_called = any(after.text in OPENING for after in parent[place + 1 : place + 2])
            child.tag = "mo"
            child.set("lspace", THIN_SPACE if follows_operand else "0")
            child.set("rspace", "0" if is_called else THIN_SPACE)
        elif child.tag == "mo" and (is_script or is_tight):
            child.attrib |= {"lspace": "0", "rspace": "0"}
        _space_as_tex_does(child, is_script or (parent.tag in SCRIPTS and place > 0))


def _is_operand(element: Element) -> bool:
    return element.tag != "mo" or element.text in CLOSING


def _pieces(row: Element, attributes: dict[str, str], may_break: bool) -> Iterator[Element]:
    """Browsers never break a formula, so it is cut at its loosest signs outside brackets.

    A piece that would not fit a phone is also cut after a comma.
    """
    math, depth = Element("math", attributes), 0
    words = [(child.text or "").strip() for child in row]
    break_before = CONNECTIVES.intersection(words) or SIGNS
    for child, word in zip(row, words, strict=True):
        is_infix = word in break_before and len(math) and _is_operand(math[-1])
        if may_break and is_infix and depth == 0:
            yield math
            math = Element("math", attributes)
            child.set("form", "infix")
        elif len(math) and math[-1].text == "," and len(list(math.itertext())) > LONGEST_PIECE:
            yield math
            math = Element("math", attributes)
        # A bracket that carries an exponent is the first child of that exponent's element.
        sign = child[0].text if child.tag in SCRIPTS and len(child) else child.text
        depth += (sign in OPENING) - (sign in CLOSING)
        math.append(child)
    yield math


def as_text(tex: str) -> str:
    r"""One line of Unicode text. TeX that cannot be read stays as it was written.

    >>> as_text(r"\frac{a + b}{2} \leq \sqrt{2 x} + x_1^{k - 1}")
    '(a + b)/2 ≤ √(2 x) + x_1^{k - 1}'
    """
    # The library would drop a command that it does not know.
    if not all(map(_COMMANDS.get_macro_spec, re.findall(r"\\([A-Za-z]+)", tex))):
        return tex
    try:
        converted = _TO_TEXT.latex_to_text(tex)
    except Exception:
        return tex
    return " ".join(re.sub("[≤≥≠≈∈⇒⇔]", r" \g<0> ", converted).split())


def _quotient(node: object, l2tobj: latex2text.LatexNodes2Text) -> str:
    parts = (l2tobj.node_arg_to_text(node, place) for place in (0, 1))
    return "/".join(part if part.isalnum() else f"({part})" for part in parts)


_COMMANDS = latex2text.get_default_latex_context_db()
_COMMANDS.add_context_category(
    "mathematics",
    macros=[
        latex2text.MacroTextSpec(name, replacement)
        for name, replacement in {"frac": _quotient, "|": "‖", "left": "", "right": ""}.items()
    ],
    prepend=True,
)
_TO_TEXT = latex2text.LatexNodes2Text(
    _COMMANDS, keep_braced_groups=True, strict_latex_spaces={"between-latex-constructs": True}
)
