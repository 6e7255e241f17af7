"""A TeX formula as one line of Unicode text, for the terminal."""

import re
import unicodedata

# Each command's character, by its Unicode name. Greek letters are looked up directly.
SYMBOLS = {
    "approx": "ALMOST EQUAL TO",
    "cdot": "MIDDLE DOT",
    "ell": "SCRIPT SMALL L",
    "geq": "GREATER-THAN OR EQUAL TO",
    "in": "ELEMENT OF",
    "infty": "INFINITY",
    "int": "INTEGRAL",
    "lambda": "GREEK SMALL LETTER LAMDA",
    "ldots": "HORIZONTAL ELLIPSIS",
    "Leftrightarrow": "LEFT RIGHT DOUBLE ARROW",
    "leq": "LESS-THAN OR EQUAL TO",
    "nabla": "NABLA",
    "neq": "NOT EQUAL TO",
    "notin": "NOT AN ELEMENT OF",
    "partial": "PARTIAL DIFFERENTIAL",
    "Rightarrow": "RIGHTWARDS DOUBLE ARROW",
    "sqrt": "SQUARE ROOT",
    "sum": "N-ARY SUMMATION",
    "to": "RIGHTWARDS ARROW",
    "top": "DOWN TACK",
}
ACCENTS = {"bar": "\N{COMBINING MACRON}", "hat": "\N{COMBINING CIRCUMFLEX ACCENT}"}
FONTS = ("mathbb", "mathbf", "mathcal", "mathrm", "operatorname", "text")
SPACES = {"quad": "  ", ",": " ", ";": " ", " ": " ", "!": "", "left": "", "right": "", "|": "||"}


def as_text(tex: str) -> str:
    r"""Fractions become quotients, and braces become brackets where they are needed.

    >>> as_text(r"\frac{a + b}{2} \leq \sqrt{2 x} + x_{1}^{k - 1}")
    '(a + b)/2 ≤ √(2 x) + x_1^(k - 1)'
    """
    tokens = re.findall(r"\\[A-Za-z]+|\\.|.", tex, re.DOTALL)[::-1]
    text = ""
    while tokens:
        text += _term(tokens)
    return re.sub(r" +", " ", text).strip().replace("( ", "(").replace(" )", ")")


def _group(tokens: list[str]) -> str:
    """Everything up to the closing brace. The next token is the last of the list."""
    parts = []
    while tokens and tokens[-1] != "}":
        parts.append(_term(tokens))
    del tokens[-1:]
    return "".join(parts)


def _argument(tokens: list[str]) -> str:
    while tokens[-1:] == [" "]:
        tokens.pop()
    return _term(tokens).strip() if tokens else ""


def _term(tokens: list[str]) -> str:
    token = tokens.pop()
    name = token[1:]
    if token == "{":
        return _group(tokens)
    if token in "^_" or name == "sqrt":
        return (_symbol(name) if name else token) + _bracketed(_argument(tokens))
    if not name:
        return token
    if name in ("frac", "dfrac"):
        return f"{_bracketed(_argument(tokens))}/{_bracketed(_argument(tokens))}"
    if name in FONTS or name in ACCENTS:
        return _argument(tokens) + ACCENTS.get(name, "")
    return SPACES.get(name, _symbol(name))


def _symbol(name: str) -> str:
    case = "CAPITAL" if name[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(SYMBOLS.get(name, f"GREEK {case} LETTER {name}"))
    except KeyError:
        return name  # such as log and max


def _bracketed(text: str) -> str:
    return text if re.fullmatch(r"[\w*.']+|.|\([^()]*\)", text) else f"({text})"
