"""The report: one HTML page that needs no other file and no network."""

import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import matplotlib.style
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from proofs_check._report import errata, figures, text
from proofs_check._runner.appendix import DISPLAYS
from proofs_check._runner.catalogue import claim_ids
from proofs_check._runner.judge import JudgedClaim, JudgedStep, Settings


class Display(NamedTuple):
    """A displayed formula of the appendix, and the steps that cover it, each with its number."""

    section: str
    key: str
    says: str
    steps: list[tuple[JudgedClaim, int, JudgedStep]]

    @property
    def status(self) -> text.Status:
        """That of the formula as this project states it, which may be a repair of the printed."""
        steps = [step for _, _, step in self.steps if step.expected == "holds"]
        if any(step.verdict != "holds" for step in steps):
            return text.Status("unsettled", "wrong")
        if any(step.proved for step in steps):
            return text.Status("proved", "good")
        return text.Status("sampled", "sampled") if steps else text.Status("not covered", "fails")


def render(outcomes: Sequence[JudgedClaim], settings: Settings) -> str:
    environment = Environment(
        loader=PackageLoader("proofs_check._report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    groups = text.groups(outcomes)
    # A formula whose claim was not run would wrongly appear as not covered.
    is_whole = set(claim_ids()) <= {outcome.source for outcome in outcomes}
    with matplotlib.style.context("default"):  # a matplotlibrc may ask for a LaTeX that is absent
        return environment.get_template("page.html").render(
            outcomes=outcomes,
            by_id={outcome.id: outcome for outcome in outcomes},
            groups=groups,
            paper=groups.get(text.PAPER, []),
            confirmed=[o for o in groups.get(text.ERRATA, []) if o.printed == "fails"],
            assumptions=_assumptions(groups.get(text.PAPER, [])),
            displays=list(_displays(outcomes)) if is_whole else [],
            statement=_statement,
            version=version("fdro"),
            settings=settings,
            errata=errata,
            figures=figures,
            text=text,
        )


def _prose(words: str) -> Markup:
    """A docstring's text, escaped, with its relations and its `code` set as such."""
    words = words.replace("<=", "≤").replace(">=", "≥").replace("!=", "≠")
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(words))))


def _displays(outcomes: Sequence[JudgedClaim]) -> Iterator[Display]:
    steps = [(o, number, step) for o in outcomes for number, step in enumerate(o.steps, 1)]
    for section, displays in DISPLAYS.items():
        for key, says in displays.items():
            yield Display(section, key, says, [entry for entry in steps if key in entry[2].covers])


def _assumptions(outcomes: Sequence[JudgedClaim]) -> dict[str, list[str]]:
    """Each assumption, with the claims that make it."""
    users: dict[str, list[str]] = {}
    for outcome in outcomes:
        for fact in outcome.assumes:
            users.setdefault(fact, []).append(outcome.id)
    return users


def _statement(docstring: str, formulas: Sequence[str]) -> list[tuple[str, str]]:
    """(kind, content) for each block. Formulas take the place of the indented paragraphs."""
    paragraphs = [paragraph for paragraph in docstring.split("\n\n") if paragraph]
    indented = [place for place, paragraph in enumerate(paragraphs) if paragraph.startswith(" ")]
    blocks: list[tuple[str, str]] = []
    waiting = [("formula", formula) for formula in formulas]
    for place, paragraph in enumerate(paragraphs):
        if place in indented and waiting:
            count = len(waiting) if place == indented[-1] else 1
            blocks, waiting = blocks + waiting[:count], waiting[count:]
        else:
            blocks.append(("display" if place in indented else "prose", paragraph))
    return blocks + waiting
