"""`fdro predict`: apply a model that `fdro fit --model-out` kept to new rows."""

from argparse import Namespace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from fdro._cli.arguments import gathered
from fdro._cli.estimator import Model, estimator_for
from fdro._cli.files.data import Data
from fdro._cli.files.later import read_like
from fdro._cli.files.model_file import SavedModel, read_model
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.results import write_predictions
from fdro._cli.output import Report


def run(args: Namespace) -> Report:
    saved = read_model(args.model)
    try:
        model = restored(saved)
    except ValueError as error:
        raise ValueError(f"{args.model} is damaged, or from a newer fdro: {error}") from None
    data = read_like(saved.schema, args.file, gathered(CsvOptions, args), labelled=False)
    classes = saved.schema.classes
    with np.errstate(all="ignore"):
        scores = model.decision_function(data.X) if classes else model.predict(data.X)
    finite = np.isfinite(scores).reshape(data.rows.size, -1).all(axis=1)
    if not finite.all():
        raise ValueError(f"{args.file}: the prediction for row {data.rows[~finite][0]} overflows")

    predictions = by_row(data, model.predict(data.X))
    if classes is not None:
        predictions = [None if code is None else classes[code] for code in predictions]
    has_probabilities = hasattr(model, "predict_proba")
    fields: dict[str, Any] = {
        "classes": classes,
        "predictions": predictions,
        "probabilities": by_row(data, model.predict_proba(data.X)) if has_probabilities else None,
    }
    return Report({**fields, "reading": data.notes}, partial(write_predictions, **fields))


def restored(saved: SavedModel) -> Model:
    """The estimator as its fit left it. Its classes are positions among the file's."""
    model, classes = estimator_for(saved.loss), saved.schema.classes
    if is_classifier(model) != (classes is not None):
        raise ValueError(f"'classes' does not suit the loss {saved.loss}")
    model._store_model(saved.coef, saved.intercept)
    model.n_features_in_ = saved.coef.shape[1]
    if classes is not None:
        model.classes_ = np.arange(len(classes))
    return model


def by_row(data: Data, values: Any) -> list[Any]:
    """An entry for each row of the file, with None where the row was dropped."""
    entries = [None] * data.size
    for row, value in zip(data.rows.tolist(), values.tolist(), strict=True):
        entries[row - 1] = value
    return entries
