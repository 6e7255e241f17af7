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

from proofs_check import claims
from proofs_check._runner.claim import Claim, Step

# The order of the appendix, and then our own claims.
ORDER = ("lemma", "theorem1", "corollary", "theorem", r"b\d", "algorithm[2-5]", r"e\d", "gap", "")


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    text: str
    formulas: tuple[str, ...]
    section: str | None
    errata: tuple[str, ...]
    steps: tuple[Step, ...]


def claim_ids() -> list[str]:
    names = [m.name for m in pkgutil.iter_modules(claims.__path__) if not m.name.startswith("_")]
    return sorted(names, key=lambda name: (_rank(name), name))


def load(name: str) -> Entry:
    """The claim with this id, or in this Python file."""
    if name.endswith(".py"):
        return _entry(Path(name).stem, runpy.run_path(name))
    if name not in claim_ids():
        raise LookupError(f"unknown claim {name!r}: --list shows them all")
    return _entry(name, vars(importlib.import_module(f"{claims.__name__}.{name}")))


def title_and_text(docstring: str | None, name: str) -> tuple[str, str]:
    title, _, text = inspect.cleandoc(docstring or name).partition("\n\n")
    return " ".join(title.split()).rstrip("."), text


def _rank(name: str) -> int:
    return next(place for place, pattern in enumerate(ORDER) if re.match(pattern, name))


def _entry(name: str, namespace: Mapping[str, Any]) -> Entry:
    claim = namespace.get("claim")
    if not isinstance(claim, Claim):
        raise LookupError(f"{name} does not define `claim = Claim(...)`")
    title, text = title_and_text(namespace["__doc__"], name)
    steps = tuple(claim._steps)
    return Entry(name, title, text, claim._formulas, claim._section, claim._errata, steps)
