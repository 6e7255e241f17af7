"""Finding claims: every file in `claims/`, or a file of the user's own."""

import importlib
import inspect
import pkgutil
import re
import runpy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from proofs_check._runner.claim import Claim, Step

FOLDERS = ("mathematics", "paper", "errata", "ours")
# The order of reading: that of the appendix, with each shared result beside its first use.
ORDER = (
    *("bregman", "lemma", "estimates", "step_size", "theorem1", "corollary", "theorem"),
    *("optimality", r"b\d", "weights", "algorithm[2-5]", r"e\d", "gap", ""),
)


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    text: str
    formulas: tuple[str, ...]
    section: str | None
    errata: tuple[str, ...]
    caveat: str
    folder: str | None  # of `claims/`; None for a file of the user's own
    steps: tuple[Step, ...]


def claim_ids() -> list[str]:
    return sorted(_modules(), key=lambda name: (_rank(name), name))


def load(name: str) -> Entry:
    """The claim with this id, or in this Python file."""
    if name.endswith(".py"):
        return _entry(Path(name).stem, runpy.run_path(name), None)
    if name not in claim_ids():
        raise LookupError(f"unknown claim {name!r}: --list shows them all")
    module = _modules()[name]
    return _entry(name, vars(importlib.import_module(module)), module.split(".")[-2])


def title_and_text(docstring: str | None, name: str) -> tuple[str, str]:
    title, _, text = inspect.cleandoc(docstring or name).partition("\n\n")
    return " ".join(title.split()).rstrip("."), text


def _modules() -> dict[str, str]:
    """The module of each claim, by its id."""
    return {
        module.name: f"proofs_check.claims.{folder}.{module.name}"
        for folder in FOLDERS
        for module in pkgutil.iter_modules([str(Path(__file__).parents[1] / "claims" / folder)])
        if not module.name.startswith("_")
    }


def _rank(name: str) -> int:
    return next(place for place, pattern in enumerate(ORDER) if re.match(pattern, name))


def _entry(name: str, namespace: Mapping[str, Any], folder: str | None) -> Entry:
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
        steps=tuple(claim._steps),
    )
