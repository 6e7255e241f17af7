"""`fdro fit`: fit a robust linear model, score it, and check it against CVXPY."""

import math
import warnings
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event
from sklearn.base import clone

from fast.internal import Vector
from fdro._cli.arguments import CLASSIFICATION
from fdro._cli.data import Data, load_test, load_training
from fdro._cli.output import Report, progress_bar, summary
from fdro._estimators import RobustClassifier, RobustRegressor
from fdro._io.files import listed, output_file, quoted
from fdro._io.memory import require_memory
from fdro._radius import resolve_rho
from fdro._risk import robust_risk

Model = RobustClassifier | RobustRegressor
Fields = dict[str, Any]

# The solvers' working vectors, for each output.
BYTES_PER_FEATURE, BYTES_PER_ROW = 160, 200


def run(args: Namespace) -> Report:
    if args.verify and args.solver == "reference":
        raise ValueError("--verify would compare CVXPY with itself: give another --solver")
    inputs = [path for path in (args.file, args.test) if path is not None]
    weights_out = None if args.weights_out is None else output_file(args.weights_out, inputs)
    with weights_out or nullcontext() as draft:
        data = load_training(args)
        require_room(data)
        test = None if args.test is None else load_test(args, data)
        model = fitted(estimator(args), data)
        fields = fit_fields(model, data)
        if test is not None:
            fields["test"] = scores(model, test, fields["rho"] / fields["n"])
        if args.verify:
            fields["reference"] = reference_fields(model, data)
        if draft is not None:
            write_weights(draft, data, model.weights_)
    return Report(fields, summary(describe(fields, data, model)), contradiction(fields))


def estimator(args: Namespace) -> Model:
    kind = RobustClassifier if args.loss in CLASSIFICATION else RobustRegressor
    return kind(
        args.loss,
        k=args.k,
        rho=args.rho,
        radius=args.radius,
        alpha=args.alpha,
        max_norm=args.max_norm,
        fit_intercept=not args.no_intercept,
        solver=args.solver,
        tol=args.tol,
        max_iter=args.epochs,
        random_state=args.seed,
    )


def fitted(model: Model, data: Data) -> Model:
    """The model after its fit, with the time to compile or load kernels taken off the clock."""
    failure: tuple[type[Exception], ...] = ()
    if model.solver == "reference":
        from reference import SolverFailure  # CVXPY takes a second to load

        failure = (SolverFailure,)
    compiling: list[float] = []
    try:
        with (
            progress_bar(f"Fitting ({model.solver})") as progress,
            event.install_timer("numba:compiler_lock", compiling.append),
        ):
            model._fit(data.X, data.y, progress=progress)
    except failure as error:
        raise ValueError(f"CVXPY could not solve the problem: {error}") from None
    model.solve_time_ = max(0.0, model.solve_time_ - sum(compiling))
    return model


def require_room(data: Data) -> None:
    (n, d), classes = data.X.shape, len(data.classes or ())
    outputs = classes if classes > 2 else 1
    require_memory(
        outputs * (BYTES_PER_FEATURE * d + BYTES_PER_ROW * n),
        f"{data.source}: a fit with {n:,} rows, {d:,} features and {outputs:,} output(s)",
        "renumber the features from 1, or keep fewer" if d > n else "use a sample of its rows",
    )


def fit_fields(model: Model, data: Data) -> Fields:
    n, d = data.X.shape
    coef, intercept = np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)
    single, rho = intercept.size == 1, resolve_rho(model.rho, model.radius, n)
    return {
        **solution_fields(model),
        "coef": (coef[0] if single else coef).tolist(),
        "intercept": (intercept[0] if single else intercept).tolist(),
        "n": n,
        "d": d,
        "features": data.features if isinstance(data.features, list) else None,
        "classes": data.classes,
        "loss": model.loss,
        "k": model.k,
        "rho": rho,
        "solver": model.solver,
        "iterations": int(model.n_iter_),
        "train": scores(model, data, rho / n),
    }


def solution_fields(model: Model) -> Fields:
    gap = model.gap_ if math.isfinite(model.gap_) else None
    return {"objective": model.objective_, "gap": gap, "seconds": model.solve_time_}


def scores(model: Model, data: Data, radius: float) -> Fields:
    with np.errstate(all="ignore"):
        losses = row_losses(model, data)
        if not math.isfinite(losses.sum()):
            raise ValueError(f"{data.source}: the losses overflow; scale its values down")
    fields = {
        "n": losses.size,
        "mean_loss": float(losses.mean()),
        "robust_risk": robust_risk(losses, radius=radius, k=model.k),
    }
    if isinstance(model, RobustClassifier):
        fields["accuracy"] = float(np.mean(model.predict(data.X) == data.y))
    return fields


def row_losses(model: Model, data: Data) -> Vector:
    if isinstance(model, RobustRegressor):
        errors: Vector = np.abs(model.predict(data.X) - data.y)
        return errors**2 if model.loss == "squared_error" else errors
    if model.loss == "hinge":
        return np.asarray(np.maximum(0, 1 - (2 * data.y - 1) * model.decision_function(data.X)))
    return np.asarray(-model.predict_log_proba(data.X)[np.arange(data.y.size), data.y])


def reference_fields(model: Model, data: Data) -> Fields | None:
    """The same fit by CVXPY. If that fails, the fit in hand is still worth printing."""
    if math.isinf(model.gap_):
        message = "no gap is proved, so --verify judges nothing: give --alpha above 0 or --max-norm"
        warnings.warn(message, stacklevel=1)
    check = clone(model).set_params(solver="reference", max_iter=None)
    try:
        return solution_fields(fitted(check, data))
    except ValueError as error:
        warnings.warn(str(error), stacklevel=1)
        return None


def contradiction(fields: Fields) -> str | None:
    """Each objective is exact at its model, so neither may lie below the other's lower bound."""
    if "reference" not in fields:
        return None
    if fields["reference"] is None:
        return "the fit is not confirmed, because CVXPY gave no answer"
    for one, other in [(fields, fields["reference"]), (fields["reference"], fields)]:
        excess = one["objective"] - other["objective"]
        if one["gap"] is not None and excess > one["gap"] + 1e-12 * one["objective"]:
            return f"the objectives differ by {excess:.2e}, more than the gap of {one['gap']:.2e}"
    return None


def write_weights(path: Path, data: Data, weights: Vector) -> None:
    with path.open("w") as stream:
        stream.write("row,weight\n")
        stream.writelines(
            f"{row},{weight}\n" for row, weight in zip(data.rows, weights, strict=True)
        )


def describe(fields: Fields, data: Data, model: Model) -> dict[str, str]:
    n, rho = fields["n"], fields["rho"]
    rows = {"data": f"{data.source}: {n:,} rows, {fields['d']:,} features"}
    if data.target is not None:
        rows["target"] = quoted(data.target)
    if data.classes is not None:
        rows["classes"] = listed(data.classes)
    rows["model"] = f"{model.loss}, alpha = {model.alpha:g}"
    rows["ball"] = f"k = {model.k:g}, rho = {rho:.6g} (radius {rho / n:.3g})"
    rows["solver"] = f"{model.solver}, {fields['iterations']:,} iterations"
    rows["objective"] = describe_solution(fields)
    if check := fields.get("reference"):
        rows["CVXPY"] = describe_solution(check)
        rows["difference"] = f"{fields['objective'] - check['objective']:.1e}"
    rows["weights"] = f"{n * model.weights_.min():.3g} to {n * model.weights_.max():.3g} times 1/n"
    if np.ndim(fields["intercept"]) == 0:
        rows["intercept"] = f"{fields['intercept']:.6g}"
        rows["coefficients"] = largest_coefficients(np.ravel(model.coef_), data)
    for name in ("train", "test"):
        if name in fields:
            rows[name] = describe_scores(fields[name])
    return rows


def describe_solution(fields: Fields) -> str:
    gap = "no gap proved" if fields["gap"] is None else f"proved gap {fields['gap']:.1e}"
    return f"{fields['objective']:.10g}, {gap}, in {fields['seconds']:.3g} s"


def describe_scores(fields: Fields) -> str:
    accuracy = f", accuracy {fields['accuracy']:.2%}" if "accuracy" in fields else ""
    return f"mean loss {fields['mean_loss']:.6g}, robust risk {fields['robust_risk']:.6g}{accuracy}"


def largest_coefficients(coef: Vector, data: Data, count: int = 5) -> str:
    largest = np.argsort(-np.abs(coef), kind="stable")[:count]
    lines = [f"{coef[j]:+.6g} for feature {listed([data.features[j]])}" for j in largest]
    if coef.size > count:
        lines.append(f"and {coef.size - count:,} smaller, which --json prints")
    return "\n".join(lines)
