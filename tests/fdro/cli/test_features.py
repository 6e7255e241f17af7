"""Text columns, gaps, groups and shares in `fdro fit`, against the same fit in Python."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fdro import RobustClassifier, RobustRegressor

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "x": rng.normal(size=40).round(2),
        "city": rng.choice(["Bern", "Oslo", "Rome"], 40),
        "code": rng.choice([7, 20], 40),
    }
)
FRAME["y"] = (FRAME["x"] + (FRAME["city"] == "Oslo") + rng.logistic(size=40) > 0).astype(int)
Y = FRAME["y"]


def csv(frame=FRAME):
    return frame.to_csv(index=False)


def assert_same_fit(result, X, model=None, y=Y, **fit):
    model = (model or RobustClassifier()).fit(X.astype(float), y, **fit)
    assert result["objective"] == pytest.approx(model.objective_, rel=1e-6)
    coef = dict(zip(X.columns, np.ravel(model.coef_), strict=True))
    assert dict(zip(result["features"], result["coef"], strict=True)) == pytest.approx(
        coef, abs=1e-4
    )
    return model


def dummies(frame):
    return pd.get_dummies(frame.drop(columns="y"), prefix_sep="=")


def test_text_is_one_hot_encoded_and_the_summary_says_so(cli):
    result = cli.json("fit f", f=csv())
    assert_same_fit(result, dummies(FRAME))
    assert result["warnings"] == []
    assert "one-hot       'city', as 3 features" in cli.text("fit f")


def test_codes_are_categories_when_asked(cli):
    result = cli.json("fit f --categorical code", f=csv())
    assert_same_fit(result, dummies(FRAME.astype({"code": str})))


def test_gaps_get_the_median_or_their_own_category(cli):
    gappy = FRAME.astype({"y": float})
    gappy.loc[:2, "x"], gappy.loc[2:3, "city"], gappy.loc[39, "y"] = np.nan, None, np.nan
    assert "--impute" in cli.refusal("fit f", f=csv(gappy))
    assert "column 'y' has a gap: give --drop-missing" in cli.refusal("fit f --impute")
    result = cli.json("fit f --impute --missing ?", f=csv(gappy).replace("\n,", "\n?,", 1))
    kept = gappy[:39]
    assert_same_fit(result, dummies(kept.fillna({"x": kept["x"].median(), "city": ""})), y=Y[:39])
    assert result["warnings"] == [
        "f: dropped 1 of 40 rows for missing cells",
        "f: filled 5 missing cell(s) in 'x', 'city'",
    ]


def test_groups_are_reweighted_whole_and_scored(cli):
    result = cli.json("fit f --group city --alpha 0.1 --test f", f=csv())
    X, model = FRAME[["x", "code"]], RobustClassifier(radius=np.inf, alpha=0.1)
    model = assert_same_fit(result, X, model, sample_group=FRAME["city"])
    losses = -model.predict_log_proba(X)[np.arange(40), Y]
    rows = pd.DataFrame({"n": 1, "mean_loss": losses, "accuracy": model.predict(X) == Y})
    expected = rows.groupby(FRAME["city"]).agg(
        {"n": "sum", "mean_loss": "mean", "accuracy": "mean"}
    )
    for scores in (result["train"], result["test"]):
        groups = pd.DataFrame(scores["groups"]).set_index("group")
        pd.testing.assert_frame_equal(groups, expected, check_names=False, atol=1e-5)
        assert scores["robust_risk"] == pytest.approx(groups["mean_loss"].max())
        assert scores["worst_tenth"] == pytest.approx(np.sort(losses)[-4:].mean(), abs=1e-5)
    assert result["rho"] is None
    assert "that of the worst group" in cli.text("fit f --group city --alpha 0.1")
    assert f"'Oslo', {expected['n']['Oslo']} rows: mean loss" in cli.text("fit f --group city")


def test_a_group_may_be_a_feature_too_and_may_cross_with_the_target(cli):
    result = cli.json("fit f --group code --categorical code --group y --target y", f=csv())
    names = [group["group"] for group in result["train"]["groups"]]
    assert names == ["20 & 0", "20 & 1", "7 & 0", "7 & 1"]
    assert result["features"][-2:] == ["code=20", "code=7"]


def test_a_share_is_the_mean_of_the_worst_rows(cli):
    frame = FRAME[["code", "y", "x"]]
    result = cli.json("fit f --loss squared_error --share 0.1 --alpha 0.01", f=csv(frame))
    assert_same_fit(
        result, frame[["code", "y"]], RobustRegressor(share=0.1, alpha=0.01), frame["x"]
    )
    assert (result["share"], result["rho"]) == (0.1, None)
    assert result["train"]["robust_risk"] == pytest.approx(result["train"]["worst_tenth"])
    assert "the worst 0.5 of the rows" in cli.text("fit f --loss squared_error --share 0.5")


def test_a_temperature_reaches_the_fit_the_scores_and_the_model_file(cli):
    result = cli.json("fit f --temperature 5 --k 1 --test f --model-out m --verify", f=csv())
    model = assert_same_fit(result, dummies(FRAME), RobustClassifier(temperature=5, k=1))
    losses = -model.predict_log_proba(dummies(FRAME))[np.arange(40), Y]
    tilted = 5 * np.log(np.exp(losses / 5).mean())
    assert result["test"]["robust_risk"] == pytest.approx(tilted, rel=1e-5)
    assert (result["temperature"], result["rho"], result["share"]) == (5, None, None)
    assert json.loads(Path("m").read_text())["fit"]["temperature"] == 5
    assert "temperature   5, with k = 1" in cli.text("fit f --temperature 5 --k 1")
