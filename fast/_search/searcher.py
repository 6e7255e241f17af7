"""The compiled search, as Python calls it: once on ordinary input, and a few times on hard."""

import math

import numpy as np

from fast._search.coordinates import Coordinates
from fast._search.curve import LARGEST_LOG_T, Position, largest_log_t
from fast._search.path import Path
from fast._search.root import Root, find_root
from fast._search.sweep import ONES, workspace

NO_START = (math.nan, math.nan, math.nan)


class Searcher:
    """Searches of one path. `weights` holds the answer if the last of them found it."""

    def __init__(self, path: Path, rows: Coordinates) -> None:
        self.path, self.rows = path, rows
        self.weights = np.empty(rows.z.size)

    @property
    def largest_log_t(self) -> float:
        return largest_log_t(self.path.ball.k, self.path.mass is not None, self.rows.width)

    def search(
        self,
        start: Position | None,
        most_probes: int,
        least_log_t: float = -LARGEST_LOG_T,
        anchor_is_lowest: bool = False,
    ) -> Root:
        path, rows = self.path, self.rows
        rho, k, delta = path.ball
        return Root._make(
            find_root(
                rows.z,
                ONES if rows.counts is None else rows.counts,
                self.weights,
                workspace(),
                path.n,
                rho,
                k,
                delta or 0.0,
                path.mass is not None,
                rows.top,
                rows.origin,
                rows.width,
                anchor_is_lowest,
                NO_START if start is None else start[:],
                least_log_t,
                most_probes,
            )
        )
