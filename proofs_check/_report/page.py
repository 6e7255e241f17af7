"""The report: one HTML page that needs no other file, no script and no network."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import matplotlib.style

from proofs_check._prover.record import Notation
from proofs_check._report import argument, errata, figures, graph, text
from proofs_check._report.typeset import Place, Typesetter
from proofs_check._runner.appendix import DISPLAYS
from proofs_check._runner.catalogue import claim_ids
from proofs_check._runner.judge import JudgedClaim, Settings
from proofs_check._runner.second_solver import SecondOpinion

MANY = 5


class Display(NamedTuple):
    """A displayed formula of the appendix, and the steps that cover it."""

    section: str
    key: str
    says: str
    places: list[Place]

    @property
    def status(self) -> text.Status:
        """That of the formula as this project states it, which may be a repair of the printed."""
        places = [place for place in self.places if place.step.expected == "holds"]
        if any(place.step.verdict != "holds" for place in places):
            return text.Status("unsettled", "wrong")
        if any(place.claim.steps_proved for place in places):
            return text.STEPS_PROVED
        if any(place.step.proved for place in places):
            return text.Status("proved", "good")
        return text.Status("sampled", "sampled") if places else text.Status("not covered", "fails")


def render(
    claims: Sequence[JudgedClaim], settings: Settings, opinion: SecondOpinion | None = None
) -> str:
    groups = text.groups(claims)
    paper, confirmed = groups.get(text.PAPER, []), groups.get(text.ERRATA, [])
    about_paper = bool(paper or confirmed)
    typeset = Typesetter(claims, {"Algorithm 1": "algorithm-1"} if about_paper else {})
    # A formula whose claim was not run would wrongly appear as not covered.
    is_whole = set(claim_ids()) <= {claim.source for claim in claims}
    environment = errata.templates(autoescape=True)
    environment.filters |= {
        "prose": typeset.prose,
        "blocks": typeset.blocks,
        "formula": typeset.formula,
        "display": typeset.display,
        "label": argument.label,
    }
    environment.tests["evidence"] = argument.is_evidence
    environment.globals |= {
        "claims": claims,
        "by_id": {claim.id: claim for claim in claims},
        "groups": groups,
        "about_paper": about_paper,
        "paper": paper,
        "confirmed": [erratum for erratum in confirmed if erratum.printed == "fails"],
        "shared_notation": _shared_notation(paper),
        "assumptions": _assumptions(paper),
        "displays": list(_displays(list(typeset.places.values()))) if is_whole else [],
        "dependencies": graph.laid_out(claims),
        "version": version("fdro"),
        "settings": settings,
        "opinion": opinion,
        "typeset": typeset,
        "argument": argument,
        "errata": errata,
        "figures": figures,
        "graph": graph,
        "text": text,
    }
    with matplotlib.style.context("default"):  # a matplotlibrc may ask for a LaTeX that is absent
        return environment.get_template("page.html").render()


def _shared_notation(claims: Sequence[JudgedClaim]) -> list[Notation]:
    """What many claims use, for any k. Each claim lists the rest itself."""
    meanings = ({entry.meaning for entry in argument.notation([claim])} for claim in claims)
    users = Counter(meaning for used in meanings for meaning in used if meaning)
    return [entry for entry in argument.notation(claims) if users[entry.meaning] >= MANY]


def _displays(places: Sequence[Place]) -> Iterator[Display]:
    for section, displays in DISPLAYS.items():
        for key, says in displays.items():
            yield Display(section, key, says, [x for x in places if key in x.step.covers])


def _assumptions(claims: Sequence[JudgedClaim]) -> dict[str, list[str]]:
    """The name of each assumption, with the claims that make it."""
    users: dict[str, list[str]] = {}
    for claim in claims:
        for name in claim.assumes:
            users.setdefault(name, []).append(claim.id)
    return users
