"""Text columns, gaps, groups and shares in `fdro fit`, against the same fit in Python."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fdro import RobustClassifier, RobustRegressor
from fdro._cli.files.data import CsvOptions, Roles, read_training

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


@pytest.mark.parametrize(
    "texts",
    [
        ["1st", "2nd", "11th"],
        ["<=50K", ">50K"],
        ["A11", "A12"],
        ["market 1", "market 2"],
        ["SI1", "IF"],
    ],
)
def test_a_digit_does_not_make_a_number(cli, texts):
    result = cli.json("fit f", f=csv(FRAME.assign(city=np.resize(texts, 40))))
    assert result["d"] == 2 + len(texts)


@pytest.mark.parametrize(
    "spelling",
    [
        *["1,{0}", "${0}", "R$ {0}", "USD {0}", "1{0}%", "({0})", "{0} kg", "{0}", "0{0}:30"],
        *["2024-01-0{0}", "2024-01-0{0}T08:00Z", "{0} May 2024", "March {0}, 2024", "Jan-2{0}"],
    ],
)
def test_amounts_and_dates_are_categories_only_when_asked(cli, spelling):
    texts = [spelling.format(1), spelling.format(2), "n/a", "n/a", "n/a"]
    line = cli.refusal("fit f", f=csv(FRAME.assign(city=np.resize(texts, 40))))
    assert "column 'city' holds " in line
    assert ("--categorical city" in line) != ("--decimal" in line)
    assert cli.json("fit f --categorical city")["d"] == 5


@pytest.mark.parametrize("other", ["OSLO", "Oslo.", "\uff2fslo"])
def test_categories_that_look_alike_warn(cli, other):
    (warning,) = cli.json("fit f", f=csv().replace("Oslo", other, 1))["warnings"]
    assert f"'{other}'" in warning
    assert "count as two categories" in warning


def test_an_accent_is_the_same_however_unicode_writes_it(cli):
    text = csv().replace("Bern", "B\xe9rn").replace("B\xe9rn", "Be\u0301rn", 1)
    assert cli.json("fit f", f=text)["d"] == 5


def test_many_categories_stay_sparse(tmp_path):
    (tmp_path / "f").write_text("c,y\n" + "".join(f"c{j // 2},{j % 2}\n" for j in range(4000)))
    X = read_training(str(tmp_path / "f"), CsvOptions(), Roles(), classify=True).X
    assert (sparse.issparse(X), X.shape, X.nnz) == (True, (4000, 2000), 4000)


def test_gaps_get_the_median_or_their_own_category(cli):
    gappy = FRAME.astype({"y": float})
    gappy.loc[:2, "x"], gappy.loc[2:3, "city"], gappy.loc[39, "y"] = np.nan, None, np.nan
    assert "--impute" in cli.refusal("fit f", f=csv(gappy))
    assert "column 'y' is empty: give --drop-missing" in cli.refusal("fit f --impute")
    result = cli.json("fit f --impute --missing ?", f=csv(gappy).replace("\n,", "\n?,", 1))
    kept = gappy[:39]
    assert_same_fit(result, dummies(kept.fillna({"x": kept["x"].median(), "city": ""})), y=Y[:39])
    assert result["warnings"] == [
        "f: dropped 1 of 40 rows for missing cells",
        "f: filled 5 missing cell(s) in 'x', 'city'",
    ]


def test_an_empty_column_cannot_be_filled(cli):
    assert "give --ignore x" in cli.refusal("fit f --impute", f=csv(FRAME.assign(x=np.nan)))


def test_groups_are_reweighted_whole_and_scored(cli):
    result = cli.json("fit f --group city --radius inf --alpha 0.1 --test f", f=csv())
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
