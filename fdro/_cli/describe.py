"""The summary that `fdro fit` prints."""

from typing import Any

import numpy as np

from fdro._cli.estimator import Model
from fdro._cli.files.data import Data
from fdro._cli.files.files import listed, quoted

Fields = dict[str, Any]

COEFFICIENTS_SHOWN, GROUPS_SHOWN = 5, 10


def describe_fit(fields: Fields, data: Data, model: Model) -> dict[str, str]:
    n, schema = fields["n"], data.schema
    rows = {"data": f"{data.source}: {n:,} rows, {fields['d']:,} features"}
    rows["read"] = "; ".join(data.notes)
    rows["test read"] = "; ".join(fields.get("test", {}).get("reading", ()))
    features = [] if isinstance(schema.features, range) else schema.features
    if encoded := [feature for feature in features if feature.categories]:
        count = sum(len(feature.names) for feature in encoded)
        rows["one-hot"] = f"{listed(feature.name for feature in encoded)}, as {count:,} features"
    if schema.target is not None:
        rows["target"] = quoted(schema.target)
    if schema.classes is not None:
        rows["classes"] = listed(schema.classes)
    if schema.groups:
        rows["groups"] = f"{len(data.group_names):,}, by {listed(schema.groups)}"
    rows["model"] = f"{model.loss}, alpha = {model.alpha:g}"
    if model.temperature is not None:
        rows["temperature"] = f"{model.temperature:g}, with k = {model.k:g}"
    elif model.rho_ is None:
        rows["share"] = f"the worst {model.share:g} of the rows"
    elif model.rho_ == np.inf:
        rows["risk"] = f"that of the worst {'group' if schema.groups else 'row'}"
    else:
        rows["ball"] = f"k = {model.k:g}, rho = {model.rho_:.6g} (radius {model.rho_ / n:.3g})"
    rows["solver"] = f"{model.solver}, {fields['iterations']:,.10g} iterations"
    rows["objective"] = _solution(fields)
    if check := fields.get("reference"):
        rows["CVXPY"] = _solution(check)
        rows["difference"] = f"{fields['objective'] - check['objective']:.1e}"
    rows["weights"] = f"{n * model.weights_.min():.3g} to {n * model.weights_.max():.3g} times 1/n"
    if np.ndim(fields["intercept"]) == 0:
        rows["intercept"] = f"{fields['intercept']:.6g}"
        coef, names = np.ravel(model.coef_), schema.feature_names
        largest = np.argsort(-np.abs(coef), kind="stable")[:COEFFICIENTS_SHOWN]
        lines = [f"{coef[j]:+.6g} for feature {listed([names[j]])}" for j in largest]
        rows["coefficients"] = _with_the_rest(lines, coef.size, "smaller")
    for name in ("train", "test"):
        if name in fields:
            rows[name] = _scores(fields[name])
        if groups := fields.get(name, {}).get("groups"):
            worst = sorted(groups, key=lambda group: -group["mean_loss"])[:GROUPS_SHOWN]
            lines = [f"{quoted(one['group'])}, {one['n']:,} rows: {_scores(one)}" for one in worst]
            rows[f"{name} groups"] = _with_the_rest(lines, len(groups), "with lower losses")
    return rows


def _solution(fields: Fields) -> str:
    gap = "no gap proved" if fields["gap"] is None else f"proved gap {fields['gap']:.1e}"
    return f"{fields['objective']:.10g}, {gap}, in {fields['seconds']:.3g} s"


def _scores(fields: Fields) -> str:
    names = [name for name in ("mean_loss", "worst_tenth", "robust_risk") if name in fields]
    losses = ", ".join(f"{name.replace('_', ' ')} {fields[name]:.6g}" for name in names)
    return losses + (f", accuracy {fields['accuracy']:.2%}" if "accuracy" in fields else "")


def _with_the_rest(lines: list[str], total: int, rest: str) -> str:
    more = [f"and {total - len(lines):,} {rest}, which --json prints"] * (total > len(lines))
    return "\n".join(lines + more)
