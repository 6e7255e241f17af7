"""The report's pictures: a step's curves, and the sets on the three-point simplex."""

import base64
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

import fast
from proofs_check._runner.judge import JudgedStep

BLUE, ORANGE, GREY = "#1f6fb2", "#d9660a", "#6b7280"
CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def figure_image(figure: Figure) -> str:
    """An address that holds the picture itself."""
    buffer = BytesIO()
    figure.savefig(buffer, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def curves(step: JudgedStep) -> Figure:
    """The two sides, and their ratio, against the step's plotted input."""
    x, cases = np.array(list(step.curve), dtype=float), list(step.curve.values())
    left, right = np.array([(case.left, case.right) for case in cases]).T
    figure = Figure(figsize=(8, 2.6), layout="constrained")
    sides, ratio = figure.subplots(1, 2, sharex=True)
    sides.plot(x, right, "o--", color=GREY, markersize=4, label="bound")
    margins = [case.error or 0.0 for case in cases]
    sides.errorbar(x, left, margins, fmt="o-", color=BLUE, markersize=4, label="measured")
    sides.legend(frameon=False)
    ratio.plot(x, left / right, "o-", color=ORANGE, markersize=4)
    ratio.axhline(1, color=GREY, linestyle="--")
    ratio.set(ylabel="tightness", ylim=(min(0, (left / right).min()), None))
    if 0 < 100 * x[0] <= x[-1]:
        sides.set_xscale("log")
    if 0 < 30 * left.min() <= left.max():
        sides.set_yscale("log")
        sides.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        sides.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        sides.yaxis.set_minor_formatter(NullFormatter())
    else:
        sides.set_ylim(bottom=min(0, left.min()))
    for axes in (sides, ratio):
        axes.set_xlabel(step.plot, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def simplex() -> Figure:
    """The sets for three radii, and projections onto the middle one, for four values of k."""
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    names = {-1: "Neyman chi-square", 0: "empirical likelihood", 1: "Kullback-Leibler"}
    for axes, (k, name) in zip(
        figure.subplots(1, 4), (names | {2: "chi-square"}).items(), strict=True
    ):
        _draw_sets(axes, k)
        axes.set_title(f"k = {k}: {name}", fontsize=10)
    return figure


def _draw_sets(axes: Any, k: float) -> None:
    axes.fill(*CORNERS.T, facecolor="white", edgecolor=GREY)
    # The worst cases of losses in every direction trace a set's boundary.
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ CORNERS.T
    for rho in (1.0, 0.3, 0.05):
        boundary = np.array([fast.worst_case(losses, rho=rho, k=k) for losses in directions])
        axes.fill(*(boundary @ CORNERS).T, facecolor=(BLUE, 0.16), edgecolor=BLUE, linewidth=0.8)
    for w in ([0.9, 0.08, 0.02], [0.03, 0.72, 0.25], [0.15, 0.02, 0.83]):
        # As the ball shrinks, the projection moves along the path that the search follows.
        radii = np.geomspace(fast.divergence(w, k=k), 0.3, 12)
        path = np.array([fast.project(w, rho=rho, k=k) for rho in radii]) @ CORNERS
        axes.plot(*path.T, color=ORANGE, linewidth=1.2)
        axes.plot(*path[0], "o", color=ORANGE, markerfacecolor="white", markersize=4)
        axes.plot(*path[-1], "o", color=ORANGE, markersize=4)
    axes.set_aspect("equal")
    axes.set_axis_off()
