"""Which claims cite which, laid out in rows: each claim lies below all that it cites."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from statistics import mean
from typing import NamedTuple

from proofs_check._runner.judge import JudgedClaim

COLUMN, ROW = 132, 72  # pixels between the centres of two boxes


class Box(NamedTuple):
    claim: JudgedClaim
    x: float
    y: float


class Graph(NamedTuple):
    boxes: list[Box]
    arrows: list[tuple[Box, Box]]  # from the cited claim
    width: float
    height: float


def cited_claims(claim: JudgedClaim) -> list[str]:
    ids = (use.rpartition(".")[0] for step in claim.steps for use in step.uses)
    return [other for other in dict.fromkeys(ids) if other != claim.id]


def laid_out(claims: Sequence[JudgedClaim]) -> Graph:
    """Without the claims that stand alone, and without an arrow that a longer route implies."""
    by_id = {claim.id: claim for claim in claims}
    cites = {name: [x for x in cited_claims(by_id[name]) if x in by_id] for name in by_id}
    above: dict[str, set[str]] = {}
    depth: dict[str, int] = {}
    for name in TopologicalSorter(cites).static_order():
        above[name] = set(cites[name]).union(*(above[other] for other in cites[name]))
        depth[name] = max((depth[other] + 1 for other in cites[name]), default=0)
    direct = {
        name: [x for x in cited if not any(x in above[other] for other in cited)]
        for name, cited in cites.items()
    }

    linked = [name for name in by_id if cites[name] or any(name in x for x in cites.values())]
    rows = [[x for x in linked if depth[x] == row] for row in sorted({depth[x] for x in linked})]
    width = COLUMN * max(map(len, rows), default=0)
    boxes: dict[str, Box] = {}
    for place, row in enumerate(rows):
        row.sort(key=lambda name: mean([boxes[other].x for other in direct[name]] or [0]))
        for column, name in enumerate(row):
            boxes[name] = Box(by_id[name], (column + 0.5) * width / len(row), (place + 0.5) * ROW)
    arrows = [(boxes[other], boxes[name]) for name in linked for other in direct[name]]
    return Graph(list(boxes.values()), arrows, width, ROW * len(rows))
