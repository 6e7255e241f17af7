"""Which claims cite which, laid out in rows: each claim lies below all that it cites."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from statistics import mean
from typing import NamedTuple

from proofs_check._runner.judge import JudgedClaim

# In pixels: the room for a box, for an arrow that passes through a row, and between two rows.
COLUMN, LANE, ROW = 165, 30, 72


class Point(NamedTuple):
    x: float
    y: float


class Arrow(NamedTuple):
    cited: str
    citing: str


class Graph(NamedTuple):
    boxes: dict[str, Point]  # by the claim's id
    arrows: dict[Arrow, list[Point]]  # with a point in each row from its start to its end
    width: float
    height: float


def cited_claims(claim: JudgedClaim) -> list[str]:
    ids = (use.rpartition(".")[0] for step in claim.steps for use in step.uses)
    return [other for other in dict.fromkeys(ids) if other != claim.id]


def laid_out(claims: Sequence[JudgedClaim]) -> Graph:
    """Without the claims that stand alone, and without an arrow that a longer route implies."""
    ids = [claim.id for claim in claims]
    cites = {claim.id: [x for x in cited_claims(claim) if x in ids] for claim in claims}
    order = list(TopologicalSorter(cites).static_order())
    above: dict[str, set[str]] = {}
    depth: dict[str, int] = {}
    for name in order:
        above[name] = set(cites[name]).union(*(above[other] for other in cites[name]))
        depth[name] = max((depth[other] + 1 for other in cites[name]), default=0)
    for name in reversed(order):  # a claim sinks to just above its first use
        depth[name] = min((depth[x] - 1 for x in ids if name in cites[x]), default=depth[name])
    arrows = [
        Arrow(cited, name)
        for name in ids
        for cited in cites[name]
        if not any(cited in above[other] for other in cites[name])
    ]
    linked = [name for name in ids if any(name in arrow for arrow in arrows)]
    return _placed({name: depth[name] for name in linked}, arrows)


def _placed(depth: dict[str, int], arrows: list[Arrow]) -> Graph:
    """Each row holds boxes, and lanes for longer arrows, in the order of what leads to them."""
    rows: list[list[str | Arrow]] = [
        [name for name in depth if depth[name] == row]
        + [arrow for arrow in arrows if depth[arrow.cited] < row < depth[arrow.citing]]
        for row in range(max(depth.values(), default=-1) + 1)
    ]
    width = max((sum(map(_room, row)) for row in rows), default=0)
    boxes: dict[str, Point] = {}
    routes: dict[Arrow, list[Point]] = {arrow: [] for arrow in arrows}

    def origin(item: str | Arrow) -> float:
        incoming = [routes[arrow][-1].x for arrow in arrows if item in (arrow, arrow.citing)]
        return mean(incoming or [width])

    for place, row in enumerate(rows):
        left = (width - sum(map(_room, row))) / 2
        for item in sorted(row, key=origin):
            point = Point(left + _room(item) / 2, (place + 0.5) * ROW)
            left += _room(item)
            if isinstance(item, str):
                boxes[item] = point
            for arrow in arrows:
                if item in (arrow, *arrow):
                    routes[arrow].append(point)
    return Graph(boxes, routes, width, ROW * len(rows))


def _room(item: str | Arrow) -> int:
    return COLUMN if isinstance(item, str) else LANE
