"""The pictures of the tutorial: python -m experiments.tutorial docs/images"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import fast
from experiments._script import COLOURS, panels
from fdro import RobustRegressor, robust_risk, robust_weights

LOSSES = np.array([1.0, 2.0, 6.0])
CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
NAMES = {2: "k = 2, chi-square", 1: "k = 1, Kullback-Leibler", 0: "k = 0, empirical likelihood"}


def three_losses() -> Figure:
    """The ball on the simplex with its worst case, for three divergences."""
    figure, (row,) = panels(1, len(NAMES))
    angles = np.linspace(0, 2 * np.pi, 200)
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ CORNERS.T
    for axes, (k, name) in zip(row, NAMES.items(), strict=True):
        # Every point of the boundary is the worst case of some losses.
        boundary = [fast.worst_case(losses, rho=0.3, k=k) for losses in directions]
        axes.fill(*CORNERS.T, fill=False, color=COLOURS[4])
        axes.fill(*(boundary @ CORNERS).T, color=COLOURS[0], alpha=0.25)
        worst = robust_weights(LOSSES, radius=0.1, k=k)
        for weights, colour in [(np.full(3, 1 / 3), "black"), (worst, COLOURS[1])]:
            axes.plot(*weights @ CORNERS, "o", color=colour)
            place = {"xy": weights @ CORNERS, "xytext": (6, 3), "textcoords": "offset points"}
            axes.annotate(f"{weights @ LOSSES:.2f}", color=colour, **place)
        for (x, y), loss in zip(CORNERS, LOSSES, strict=True):
            axes.text(x, y + (0.02 if y else -0.07), f"loss {loss:g}", ha="center")
        axes.set(title=name, aspect="equal", xlim=(-0.1, 1.1), ylim=(-0.1, 0.97))
        axes.set_axis_off()
    return figure


def three_sizes() -> Figure:
    """The risk between the mean and the largest loss, for each kind of size."""
    figure, (row,) = panels(1, 3)
    sizes = {
        "radius": np.linspace(0, 1.2, 200),
        "share": np.linspace(0.01, 1, 200),
        "temperature": np.linspace(0.01, 10, 200),
    }
    for axes, (name, values) in zip(row, sizes.items(), strict=True):
        risks = robust_risk(LOSSES, **{name: values})  # type: ignore[call-overload]
        axes.plot(values, risks, color=COLOURS[0])
        axes.set(xlabel=name, ylim=(2.8, 6.2))
    row[0].set_ylabel("robust risk")
    return figure


def two_fits() -> Figure:
    """The tutorial's regression, with each row as large as its worst-case weight."""
    rng = np.random.default_rng(0)
    X, rare = rng.uniform(0, 1, size=(400, 1)), rng.random(400) < 0.1
    y = np.where(rare, 4, 1) * X[:, 0] + 0.15 * rng.normal(size=400)
    figure, (row,) = panels(1, 2)
    for axes, radius in zip(row, (0, 1), strict=True):
        model = RobustRegressor(radius=radius).fit(X, y)
        colours = np.where(rare, COLOURS[1], COLOURS[0])
        axes.scatter(X, y, s=1 + 2500 * model.weights_, c=colours, alpha=0.6, linewidths=0)
        axes.plot([0, 1], model.predict([[0], [1]]), color="black")
        axes.set(title=f"radius = {radius}", xlabel="x", ylabel="y")
    return figure


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "build")
    folder.mkdir(exist_ok=True)
    for picture in (three_losses, three_sizes, two_fits):
        name = picture.__name__.replace("_", "-")
        picture().savefig(folder / f"{name}.png", dpi=90, pil_kwargs={"optimize": True})
