"""Where robustness pays: the worst group of held-out rows, with the groups known and unknown."""

import argparse
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_files
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from experiments._data import Vector
from experiments._script import print_table
from fdro import RobustClassifier, RobustRegressor, robust_risk, robust_weights

SEX = 71  # feature 72 of a9a, counted from 0
DIAMOND_FEATURES = ["carat", "depth", "table", "cut", "color"]
TRAINING_SHARE = 30_000 / 53_940
REFITS = 5


def mean_and_worst(losses: Vector, groups: Any) -> list[float]:
    return [float(losses.mean()), robust_risk(losses, radius=np.inf, sample_group=groups)]


def adult(train_file: str, test_file: str) -> list[list[object]]:
    """Logistic regression, judged by its error on the four groups of sex by label."""
    X, y, X_test, y_test = load_svmlight_files([train_file, test_file])
    groups, test_groups = (
        2 * (labels > 0) + features[:, SEX].toarray()[:, 0]
        for features, labels in ((X, y), (X_test, y_test))
    )
    known = {"sample_group": groups}
    fits: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "plain": ({"radius": 0}, {}),
        **{f"radius {radius}": ({"radius": radius}, {}) for radius in (0.1, 0.5, 1)},
        **{f"share 1/{parts}": ({"share": 1 / parts}, {}) for parts in (2, 3, 4)},
        "groups, radius 0.1": ({"radius": 0.1}, known),
        "groups, infinite radius": ({"radius": np.inf}, known),
        "plain, groups weighted equally": (
            {"radius": 0},
            {"sample_weight": compute_sample_weight("balanced", groups)},
        ),
    }
    rows: list[list[object]] = []
    for name, (size, metadata) in fits.items():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the best model is constant")  # the table says so
            model = RobustClassifier(alpha=1e-3, fit_intercept=False, **size).fit(X, y, **metadata)
        wrong = (1 - np.sign(y_test * model.decision_function(X_test))) / 2  # a tie is a coin toss
        label = name if model.coef_.any() else f"{name} (constant)"
        rows.append([label, *mean_and_worst(wrong, test_groups)])
    return rows


def boosted(X: Vector, y: Vector, radius: float) -> Any:
    """Refit against the average of the worst cases so far, and keep the fit of least risk."""
    weights, fits, risks = np.ones(y.size), [], []
    for count in range(1, 2 + (REFITS if radius else 0)):
        fits.append(HistGradientBoostingRegressor(random_state=0).fit(X, y, sample_weight=weights))
        losses = (fits[-1].predict(X) - y) ** 2
        risks.append(robust_risk(losses, radius=radius))
        weights += (y.size * robust_weights(losses, radius=radius) - weights) / (count + 1)
    return fits[np.argmin(risks)]


def diamonds(file: str) -> list[list[object]]:
    """Least squares on log price, judged on the clarity grades, which are not a feature."""
    table = pd.read_csv(file).sample(frac=1, random_state=0)
    X = pd.get_dummies(table[DIAMOND_FEATURES]).to_numpy(float)
    y, clarity = np.log(table["price"].to_numpy()), table["clarity"].to_numpy()
    cut = round(TRAINING_SHARE * y.size)
    train = X[:cut], y[:cut]
    models = {
        "plain": RobustRegressor(radius=0).fit(*train),
        **{f"radius {r}": RobustRegressor(radius=r).fit(*train) for r in (1, 4.5)},
        "share 0.1": RobustRegressor(share=0.1).fit(*train),
        "groups, infinite radius": RobustRegressor(radius=np.inf).fit(
            *train, sample_group=clarity[:cut]
        ),
        **{f"boosted, radius {r}": boosted(*train, r) for r in (0, 4.5)},
    }
    return [
        [name, *mean_and_worst((model.predict(X[cut:]) - y[cut:]) ** 2, clarity[cut:])]
        for name, model in models.items()
    ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adult", nargs=2, metavar=("TRAIN", "TEST"), help="LIBSVM's a9a, a9a.t")
    parser.add_argument("--diamonds", metavar="FILE", help="ggplot2's diamonds, as CSV")
    args = parser.parse_args(argv)
    if not (args.adult or args.diamonds):
        parser.error("give --adult, --diamonds or both")
    with threadpool_limits(1):
        if args.adult:
            print_table("Adult", ["fit", "error", "worst group's"], adult(*args.adult))
        if args.diamonds:
            print_table("Diamonds", ["fit", "mean loss", "worst grade's"], diamonds(args.diamonds))


if __name__ == "__main__":
    main()
