"""A failure as the source of a test for pytest, with comments that say what went wrong."""

import re
from itertools import groupby

import numpy as np

from fdro.testing._check.case import Case
from fdro.testing._check.isolated import IsolatedRoutine
from fdro.testing._check.judge import Finding
from fdro.testing._check.oracles import EXACT
from fdro.testing._check.routine import CRASH, TIMEOUT, Routine
from fdro.testing._exact import Vector

DEFAULT_TOL, DEFAULT_TIMEOUT = 1e-6, 10.0
DEFAULTS = {"delta": None, "tol": DEFAULT_TOL, "timeout": DEFAULT_TIMEOUT, "float32": False}
WEIGHTS_SHOWN = 8


def source_of_test(
    routine: Routine | IsolatedRoutine,
    case: Case,
    family: str,
    kind: str,
    notes: list[str],
    options: dict[str, float],
) -> str:
    """The test calls `check`, so that it too accepts any maximiser."""
    lines = [*(f"# {note}" for note in notes), "from fdro.testing import check"]
    name, module = routine.name, routine.module or "__main__"
    if isinstance(routine, IsolatedRoutine) and (
        kind in (TIMEOUT, CRASH) or not module.replace(".", "").isidentifier()
    ):
        name = repr(routine.target)
    elif module != "__main__":
        lines.append(f"from {module} import {name.partition('.')[0]}")

    operation, size, k, delta = case.task
    arguments = [name, f'"{operation}"']
    arguments += [] if size == "rho" else [f'size="{size}"' if size else "size=None"]
    arguments += [] if case.share else [f"k={k}"]
    for option, value in {"delta": delta, **options}.items():
        arguments += [f"{option}={value}"] if value != DEFAULTS[option] else []
    last = "" if case.size is None else f" {case.size!r}".replace("inf", 'float("inf")')
    lines += [
        f"inputs = [({', '.join(map(_literal, case.vectors))},{last})]",
        f"assert check({', '.join(arguments)}, inputs=inputs).passed",
    ]
    title = re.sub(r"\W+", "_", f"{family} {kind}".lower())
    return "\n    ".join([f"def test_{title}():", *lines])


@np.errstate(all="ignore")  # a broken routine's weights may be near overflow
def comparison(case: Case, answer: Vector, expected: Vector, finding: Finding) -> list[str]:
    """Lines that set the answer beside the right one. Of many rows, they show the furthest off."""
    lines = []
    if finding.risk_error is not None:
        risk = answer.item() if case.task.operation == "risk" else EXACT.risk(case, answer)
        unit = "the losses' range" if case.task.delta is None else "the losses' size"
        lines.append(
            f"the risk is off by {finding.risk_error:.2g} of {unit}: "
            f"{risk:.12g}, not {EXACT.risk(case, expected):.12g}"
        )
    if case.task.operation == "risk":
        return lines
    errors = case.errors(answer, expected)
    lines.append(f"n p is off by {finding.error:.2g} of max(1, n p), at row {errors.argmax()}")
    rows = np.sort(np.argsort(-errors, kind="stable")[:WEIGHTS_SHOWN])
    if case.n > WEIGHTS_SHOWN:
        rows = rows[errors[rows] >= errors.max() / 1000]
        lines.append(f"at rows  {rows.tolist()} of {case.n}")
    for label, weights in ("returned", answer), ("expected", expected):
        lines.append(f"{label} [{', '.join(f'{weight:.8g}' for weight in weights[rows])}]")
    return lines


def _literal(values: Vector) -> str:
    """Python source for a list of exactly these values, with long runs written as products."""
    parts: list[str] = []
    runs = [(value, len(list(run))) for value, run in groupby(values.tolist())]
    for value, length in runs:
        parts += [f"*[{value!r}] * {length}"] if length > 3 else [repr(value)] * length
    return f"[{', '.join(parts)}]"
