"""Docstrings, statements and citations as HTML."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from proofs_check._prover.kernel.language import Statement, Term
from proofs_check._prover.printing import definition, latex
from proofs_check._prover.record import Notation, Record
from proofs_check._report import argument, tex
from proofs_check._runner.judge import JudgedClaim, JudgedStep

SIGNS = {"<=>": "⇔", "<=": "≤", ">=": "≥", "!=": "≠"}
INLINE = re.compile(rf"`(?P<code>[^`]+)`|(?:{tex.MATH.pattern})(?P<stop>[.,;:]?)", re.DOTALL)


class Place(NamedTuple):
    """Where a step stands on the page."""

    claim: JudgedClaim
    number: int
    step: JudgedStep


class Typesetter:
    """For one page. `sections` names the parts of it, beside the claims, that prose may link to."""

    def __init__(self, claims: Sequence[JudgedClaim], sections: dict[str, str]) -> None:
        self.places = {
            f"{claim.id}.{step.name}": Place(claim, number, step)
            for claim in claims
            for number, step in enumerate(argument.in_reading_order(claim), 1)
        }
        # Only a numbered name, such as "Lemma 2", cannot be an ordinary word.
        labels = {name: claim.id for claim in claims for name in (claim.id, argument.label(claim))}
        self._anchors = {x: labels[x] for x in labels if re.search(r"\d", x)} | sections
        names = "|".join(map(re.escape, sorted(self._anchors, key=len, reverse=True)))
        self._names = re.compile(rf"\b({names or '(?!)'})\b")

    def coloured(self, part: Statement | Term) -> str:
        return latex(part, colours=True)

    def in_line(self, part: Statement | Term) -> str:
        return latex(part, colours=True, slashes=True)

    def formula(self, part: Statement | Term | str, large: bool = False) -> Markup:
        return tex.as_mathml(part if isinstance(part, str) else self.coloured(part), large)

    def display(self, part: Statement | Term | str) -> Markup:
        return Markup('<span class="display">{}</span>').format(self.formula(part, large=True))

    def defined(self, entry: Notation) -> Markup:
        formula = self.coloured(entry.term)
        if entry.body is not None:
            formula += f" = {self.coloured(definition(entry.term))}"
        return self.formula(formula, large=True)

    def by_meaning(self, entries: Iterable[Notation]) -> list[list[Notation]]:
        """The forms of one definition for each k, together."""
        groups: dict[object, list[Notation]] = {}
        for entry in entries:
            groups.setdefault(entry.meaning or entry, []).append(entry)
        return list(groups.values())

    def prose(self, words: str, links: bool = True) -> Markup:
        """Everything but formulas, `code` and the names of claims stays text."""
        parts, end = [], 0
        for match in INLINE.finditer(words):
            parts.append(self._words(words[end : match.start()], links))
            if match["code"]:
                parts.append(Markup("<code>{}</code>").format(match["code"]))
            elif match["display"]:
                parts.append(self.display(match["display"] + match["stop"]))
            else:
                *start, last = self.formula(match["inline"]).split(tex.BREAK)
                ending = Markup('<span class="unbroken">{}{}</span>').format(last, match["stop"])
                parts.append(tex.BREAK.join([*start, ending]))  # no line begins with a full stop
            end = match.end()
        return Markup().join([*parts, self._words(words[end:], links)])

    def blocks(self, docstring: str, formulas: Sequence[str] = ()) -> Markup:
        return Markup("\n").join(self._blocks(docstring, list(formulas)))

    def steps_of(self, claim: JudgedClaim) -> list[str]:
        return [use for use, place in self.places.items() if place.claim is claim]

    def cited(self, use: str, by: Record) -> list[Record]:
        """The cases of a cited step that share the most notation with the proof that cites it."""
        cases = argument.theorems(self.places[use].step) if use in self.places else []
        shared = [len(set(case.notation) & set(by.notation)) for case in cases]
        return [case for case, count in zip(cases, shared, strict=True) if count == max(shared)]

    def _blocks(self, docstring: str, formulas: list[str]) -> Iterator[Markup]:
        """The formulas take the place of the indented paragraphs, and any others come last."""
        for paragraph in filter(None, docstring.split("\n\n")):
            if paragraph.startswith(" ") and formulas:
                yield self.display(formulas.pop(0))
            elif paragraph.startswith(" "):
                yield Markup("<pre>{}</pre>").format(paragraph)
            elif lead_in := tex.LEAD_IN.match(paragraph):
                rest = self.prose(paragraph[lead_in.end() :])
                yield Markup("<p><strong>{}</strong>{}</p>").format(lead_in[1], rest)
            else:
                yield Markup("<p>{}</p>").format(self.prose(paragraph))
        yield from map(self.display, formulas)

    def _words(self, words: str, links: bool) -> Markup:
        for written, sign in SIGNS.items():
            words = words.replace(written, sign)
        if not links:
            return escape(words)
        link = Markup('<a href="#{}">{}</a>')
        parts = enumerate(self._names.split(words))  # every other part is a name
        return Markup().join(link.format(self._anchors[x], x) if i % 2 else x for i, x in parts)
