"""What robustness buys on held-out rows, and how the relaxed set differs from the simplex set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import optimize, special
from sklearn.model_selection import StratifiedKFold

import fast
from experiments._data import Data, Vector, logistic
from experiments._script import draw, panels, print_table, run_script
from fdro import RobustClassifier, robust_risk

ALPHA, DELTA, TAIL, FOLDS = 1e-4, 0.01, 0.01, 5
RADII = (0.0, 0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5)
SCORES = ("mean loss", "tail loss", "tail loss, shrunk", "error", "rare-class error")
GAPS = ("relaxed - simplex", "after the best shift", "cost of the relaxed fit")


def fit(data: Data, radius: float, alpha: float = ALPHA) -> tuple[Vector, float]:
    model = RobustClassifier(radius=radius, alpha=alpha, tol=1e-8).fit(data.X, data.y)
    return model.coef_[0], float(np.ravel(model.intercept_)[0])


def shrinkage(margins: Vector, mean_loss: float) -> float:
    """The factor, from 0 to 1, by which to scale `margins` to raise their loss to `mean_loss`."""
    search = optimize.minimize_scalar(
        lambda factor: abs(logistic(factor * margins).mean() - mean_loss), bounds=(0, 1)
    )
    return float(search.x)


def held_out_scores(
    train: Data, test: Data, radii: Sequence[float], alpha: float
) -> list[list[float]]:
    """For each radius, the `SCORES`.

    Any timid model has a light tail. So the control is the plain model with its scores shrunk
    until its mean training loss equals the robust model's.
    """
    rare = test.y == (1 if train.y.mean() < 0 else -1)
    plain, rows = fit(train, 0.0, alpha), []
    for radius in radii:
        model = fit(train, radius, alpha) if radius else plain
        margins = test.margins(*model)
        factor = shrinkage(train.margins(*plain), logistic(train.margins(*model)).mean())
        losses, control = logistic(margins), logistic(factor * test.margins(*plain))
        wrong = (1 - np.sign(margins)) / 2  # a tie is a coin toss
        tails = [robust_risk(each, share=TAIL) for each in (losses, control)]
        rows.append([losses.mean(), *tails, wrong.mean(), wrong[rare].mean()])
    return rows


def cross_validated(
    splits: list[tuple[Data, Data]], radii: Sequence[float], alpha: float
) -> Vector:
    scores: Vector = np.mean([held_out_scores(*split, radii, alpha) for split in splits], axis=0)
    title = f"{splits[0][0].name}, alpha = {alpha:g}, the mean of {len(splits)} held-out folds"
    print_table(title, ["radius", *SCORES], np.column_stack([radii, scores]).tolist())
    return scores


def objective(x: Vector, data: Data, rho: float, delta: float | None) -> tuple[float, Vector]:
    """The penalised robust risk of x = (coef, intercept), and its gradient."""
    coef, margins = x[:-1], data.margins(x[:-1], x[-1])
    losses = logistic(margins)
    weights = fast.worst_case(losses, rho=rho, delta=delta)
    slopes = -weights * special.expit(-margins) * data.y
    value = float(weights @ losses + ALPHA / 2 * coef @ coef)
    return value, np.append(data.X.T @ slopes + ALPHA * coef, slopes.sum())


def relaxation_gaps(data: Data, radius: float) -> list[float]:
    """The `GAPS`: two at the simplex optimum, then how far the relaxed optimum is from it."""
    rho, model = radius * data.y.size, fit(data, radius)
    x, losses = np.append(*model), logistic(data.margins(*model))
    optimum = objective(x, data, rho, None)[0]

    def shifted_risk(shift: float) -> float:
        weights = fast.worst_case(losses - shift, rho=rho, delta=DELTA)
        return shift + float(weights @ (losses - shift))

    shifted = optimize.minimize_scalar(
        shifted_risk, bounds=(0, losses.max()), options={"xatol": 1e-10}
    )
    relaxed = optimize.minimize(objective, x, (data, rho, DELTA), "L-BFGS-B", jac=True, tol=1e-12)
    if not relaxed.success:
        print(f"The relaxed fit at radius {radius:g} ended early: {relaxed.message}")
    return [
        objective(x, data, rho, DELTA)[0] - optimum,
        shifted.fun - robust_risk(losses, rho=rho),
        objective(relaxed.x, data, rho, None)[0] - optimum,
    ]


def plot(row: Any, name: str, radii: Sequence[float], curves: dict[str, Vector]) -> None:
    layout = {
        "held-out loss": SCORES[:3],
        "held-out error": SCORES[3:],
        "difference in objective": GAPS,
    }
    for axes, (title, labels) in zip(row, layout.items(), strict=True):
        for style, label in enumerate(labels):
            draw(axes, zip(radii, curves[label], strict=True), label, style)
        axes.set_xscale("symlog", linthresh=0.001, linscale=0.5)
        axes.set(xlabel="radius", title=f"{title} ({name})", xlim=(-0.0002, None))
        axes.set_ylim(bottom=min(0.0, axes.get_ylim()[0]))
        axes.legend(frameon=False)


def experiment(datasets: list[Data], quick: bool) -> Figure:
    radii = (0.0, 0.02) if quick else RADII
    folds = StratifiedKFold(2 if quick else FOLDS, shuffle=True, random_state=0)
    figure, grid = panels(len(datasets), 3)
    for data, row in zip(datasets, grid, strict=True):
        splits = [
            (data.take(train), data.take(test)) for train, test in folds.split(data.X, data.y)
        ]
        scores = cross_validated(splits, radii, ALPHA)
        # A second control: weighting the large losses more also acts as a weaker penalty.
        cross_validated(splits, (0.0, radii[len(radii) // 2]), ALPHA / 100)
        gaps = np.array([relaxation_gaps(data, radius) for radius in radii[1:]])
        title = f"{data.name}, the relaxed set with delta = {DELTA}"
        print_table(title, ["radius", *GAPS], np.column_stack([radii[1:], gaps]).tolist())
        columns = [*scores.T, *np.vstack([np.zeros(3), gaps]).T]  # the sets agree at radius 0
        plot(row, data.name, radii, dict(zip(SCORES + GAPS, columns, strict=True)))
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    run_script(experiment, "robustness.png", __doc__, argv)


if __name__ == "__main__":
    main()
