"""`fdro fit`: fit a robust linear model, score it, keep it, and check it against CVXPY."""

import math
import os
from argparse import Namespace
from contextlib import ExitStack
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from fdro._cli.arguments import gathered
from fdro._cli.describe import Fields, describe_fit
from fdro._cli.estimator import Model, estimator_for
from fdro._cli.files.data import Data
from fdro._cli.files.files import output_file
from fdro._cli.files.later import read_like
from fdro._cli.files.model_file import SavedModel, write_model
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.results import write_weights
from fdro._cli.files.schema import Roles
from fdro._cli.files.training import bundled, read_training
from fdro._cli.output import Report, progress_bar, summary
from fdro._core.memory import require_memory
from fdro._core.warn import warn
from fdro._risk.risk import robust_risk
from fdro._weights.size import Size

# The solvers' working vectors, for each output.
BYTES_PER_FEATURE, BYTES_PER_ROW = 160, 200
ROUNDING = 1e-12  # of an objective, relative to its size: it is a sum over the rows
NOTED_IN_MODEL = ("n", "k", "rho", "share", "temperature", "alpha", "solver", "objective", "gap")


def run(args: Namespace) -> Report:
    refuse_conflicts(args)
    Size.of(args)  # refused before a long read
    classify = None if args.loss is None else is_classifier(estimator_for(args.loss))
    options, roles = gathered(CsvOptions, args), gathered(Roles, args)
    inputs = [path for path in (args.file, args.test) if path is not None]
    with ExitStack() as outputs:
        weights_out, model_out = (
            None if path is None else outputs.enter_context(output_file(path, inputs))
            for path in (args.weights_out, args.model_out)
        )
        read, source = (bundled, args.dataset) if args.dataset else (read_training, args.file)
        data = read(source, options, roles, classify=classify)
        model = estimator(args, data)
        require_room(data)
        test = None if args.test is None else read_like(data.schema, args.test, options)
        fields = fit_fields(fitted(model, data), data)
        if test is not None:
            fields["test"] = scores(model, test, fields["n"]) | {"reading": test.notes}
        if args.verify:
            fields["reference"] = reference_fields(model, data)
        if weights_out is not None:
            write_weights(weights_out, data.rows, model.weights_)
        if model_out is not None:
            coef, intercept = np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)
            notes = {name: fields[name] for name in NOTED_IN_MODEL}
            write_model(model_out, SavedModel(model.loss, coef, intercept, data.schema), notes)
    return Report(fields, summary(describe_fit(fields, data, model)), contradiction(fields))


def refuse_conflicts(args: Namespace) -> None:
    if args.verify and args.solver == "reference":
        raise ValueError("--verify would compare CVXPY with itself: give another --solver")
    if isinstance(args.epochs, float) and args.solver != "bandit":
        raise ValueError("--epochs or --max-iter takes a fraction only with --solver bandit")
    for option, path in (("--test", args.test), ("--model-out", args.model_out)):
        if args.dataset is not None and path is not None:
            raise ValueError(f"{option} needs a training FILE, because --dataset is standardised")
    outputs = [os.path.realpath(path) for path in (args.weights_out, args.model_out) if path]
    if len(set(outputs)) < len(outputs):
        raise ValueError("--weights-out and --model-out name the same file")


def estimator(args: Namespace, data: Data) -> Model:
    """Each of its settings is an option, and most have the same name."""
    loss = args.loss or ("log_loss" if data.schema.classes else "squared_error")
    renamed = {"max_iter": args.epochs, "random_state": args.seed}
    settings = vars(args) | renamed | {"loss": loss, "fit_intercept": not args.no_intercept}
    model = estimator_for(loss)
    model.set_params(**{name: settings[name] for name in model.get_params()})
    return model


def fitted(model: Model, data: Data) -> Model:
    failure: tuple[type[Exception], ...] = ()
    if model.solver == "reference":
        from reference import SolverFailure  # CVXPY takes a second to load

        failure = (SolverFailure,)
    try:
        with progress_bar(f"Fitting ({model.solver})") as progress:
            return model._fit(data.X, data.y, sample_group=data.groups, progress=progress)
    except failure as error:
        raise ValueError(f"CVXPY could not solve the problem: {error}") from None


def require_room(data: Data) -> None:
    (n, d), classes = data.X.shape, len(data.schema.classes or ())
    outputs = classes if classes > 2 else 1
    require_memory(
        outputs * (BYTES_PER_FEATURE * d + BYTES_PER_ROW * n),
        f"{data.source}: a fit with {n:,} rows, {d:,} features and {outputs:,} output(s)",
        "renumber the features from 1, or keep fewer" if d > n else "use a sample of its rows",
    )


def fit_fields(model: Model, data: Data) -> Fields:
    (n, d), names = data.X.shape, data.schema.feature_names
    coef, intercept = np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)
    single = intercept.size == 1
    return {
        **solution_fields(model),
        "coef": (coef[0] if single else coef).tolist(),
        "intercept": (intercept[0] if single else intercept).tolist(),
        "n": n,
        "d": d,
        "features": names if isinstance(names, list) else None,
        "target": data.schema.target,
        "classes": data.schema.classes,
        "loss": model.loss,
        "k": model.k,
        "rho": finite_or_none(model.rho_),
        "share": model.share,
        "temperature": model.temperature,
        "alpha": model.alpha,
        "solver": model.solver,
        "iterations": np.asarray(model.n_iter_).item(),
        "reading": data.notes,
        "train": scores(model, data, n),
    }


def solution_fields(model: Model) -> Fields:
    gap = finite_or_none(model.gap_)
    return {"objective": model.objective_, "gap": gap, "seconds": model.solve_time_}


def finite_or_none(value: float | None) -> float | None:
    """JSON has no infinity."""
    return None if value is None or math.isinf(value) else value


def scores(model: Model, data: Data, training_rows: int) -> Fields:
    """Only the robust risk depends on the set of weights, so the rest compare across fits."""
    with np.errstate(all="ignore"):
        losses = model._row_losses(data.X, data.y)
        if not math.isfinite(losses.sum()):
            raise ValueError(f"{data.source}: the losses overflow; scale its values down")
    per_row: dict[str, Any] = {"mean_loss": losses}
    if is_classifier(model):
        per_row["accuracy"] = model.predict(data.X) == data.y
    radius = None if model.rho_ is None else model.rho_ / training_rows
    size: Fields = {"radius": radius, "share": model.share, "temperature": model.temperature}
    fields: Fields = {
        "n": losses.size,
        **{name: float(values.mean()) for name, values in per_row.items()},
        "robust_risk": robust_risk(losses, **size, k=model.k, sample_group=data.groups),
        "worst_tenth": robust_risk(losses, share=0.1),
    }
    if data.groups is not None:
        sizes = np.bincount(data.groups)
        means = {name: np.bincount(data.groups, values) / sizes for name, values in per_row.items()}
        fields["groups"] = [
            {"group": group, "n": int(sizes[j]), **{name: means[name][j] for name in means}}
            for j, group in enumerate(data.group_names)
        ]
    return fields


def reference_fields(model: Model, data: Data) -> Fields | None:
    """The same fit by CVXPY. If that fails, the fit in hand is still worth printing."""
    if math.isinf(model.gap_):
        warn("no gap is proved, so --verify judges nothing: give --alpha above 0 or --max-norm")
    check = clone(model).set_params(solver="reference", max_iter=None)
    try:
        return solution_fields(fitted(check, data))
    except ValueError as error:
        warn(str(error))
        return None


def contradiction(fields: Fields) -> str | None:
    """Each objective is exact at its model, so neither may lie below the other's lower bound."""
    if "reference" not in fields:
        return None
    if fields["reference"] is None:
        return "the fit is not confirmed, because CVXPY gave no answer"
    for one, other in [(fields, fields["reference"]), (fields["reference"], fields)]:
        excess = one["objective"] - other["objective"]
        if one["gap"] is not None and excess > one["gap"] + ROUNDING * one["objective"]:
            return f"the objectives differ by {excess:.2e}, more than the gap of {one['gap']:.2e}"
    return None
