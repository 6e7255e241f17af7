"""Finding claims: every file in `claims/`, or a file of the user's own."""

import pkgutil
import re
import runpy
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

from proofs_check._prover.kernel.language import Term
from proofs_check._prover.names import meanings_in
from proofs_check._runner.claim import Claim, Step, title_and_text

AnyStep = TypeVar("AnyStep")

FOLDERS = ("mathematics", "paper", "errata", "ours")
# The order of reading: that of the appendix, with each shared result beside its first use.
ORDER = (
    *("bregman", "lemma", "estimates", "step_size", "theorem1", "corollary", "theorem"),
    *("optimality", r"b\d", "weights", "algorithm[2-5]", r"e\d", "gap", ""),
)


@dataclass(frozen=True)
class Entry(Generic[AnyStep]):
    """A claim, with its steps as they were written or as they were judged."""

    id: str
    title: str
    text: str
    formulas: tuple[str, ...]
    section: str | None
    errata: tuple[str, ...]
    caveat: str
    folder: str | None  # of `claims/`; None for a file of the user's own
    source: str  # what to type to run it again
    meanings: dict[Term, str]  # of its symbols
    steps: Sequence[AnyStep]


def claim_ids() -> list[str]:
    return sorted(_modules(), key=lambda name: (_rank(name), name))


def load(source: str) -> Entry[Step]:
    """The claim with this id, or in this Python file."""
    if source.endswith(".py"):
        name, folder, namespace = Path(source).stem, None, runpy.run_path(source)
    elif module := _modules().get(source):
        name, folder, namespace = source, module.split(".")[-2], vars(import_module(module))
    else:
        raise LookupError(f"unknown claim {source!r}: --list shows them all")
    claim = namespace.get("claim")
    if not isinstance(claim, Claim):
        raise LookupError(f"{name} does not define `claim = Claim(...)`")
    title, text = title_and_text(namespace["__doc__"], name)
    return Entry(
        id=name,
        title=title,
        text=text,
        formulas=claim._formulas,
        section=claim._section,
        errata=claim._errata,
        caveat=claim._caveat,
        folder=folder,
        source=source,
        meanings=meanings_in(_own_namespaces() if folder else [namespace]),
        steps=tuple(claim._steps),
    )


def _modules() -> dict[str, str]:
    """The module of each claim, by its id."""
    return {
        module.name: f"proofs_check.claims.{folder}.{module.name}"
        for folder in FOLDERS
        for module in pkgutil.iter_modules([str(Path(__file__).parents[1] / "claims" / folder)])
        if not module.name.startswith("_")
    }


def _own_namespaces() -> list[dict[str, Any]]:
    """The project's claims share their letters. A user's file may mean something else by them."""
    return [vars(x) for name, x in sys.modules.copy().items() if name.startswith("proofs_check.")]


def _rank(name: str) -> int:
    return next(place for place, pattern in enumerate(ORDER) if re.match(pattern, name))
