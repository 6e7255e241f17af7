"""`fdro fit --model-out` and `fdro predict`."""

import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.datasets import dump_svmlight_file

from fdro import RobustClassifier, RobustRegressor

# Users keep such files, so this one must open for ever. Never edit it.
FORMAT_1 = Path(__file__).with_name("model-format-1.json").read_text(encoding="utf-8")
# Models that release 0.2.0 wrote, with what it predicted from them. Never edit it either.
RELEASED = json.loads(Path(__file__).with_name("released-models.json").read_text(encoding="utf-8"))

rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": rng.normal(size=30), "city": rng.choice(["Bern", "Oslo"], 30)})
X = pd.get_dummies(FRAME).to_numpy(float)
SCORE = X @ [2, 1, 0] + rng.logistic(size=30)


def predict(cli, arguments="", **files):
    return pd.read_csv(io.StringIO(cli.text(f"predict m t {arguments}", **files)))


def scores(cli, text, options=""):
    """Under the sample model: age / 10 - 4, plus -1 in Bern, 2 in Oslo and 0.5 with no city."""
    result = cli.json(f"predict m t {options}", m=FORMAT_1, t=text)
    return logit(np.array(result["probabilities"])[:, 1]).round(9).tolist(), result["warnings"]


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (RobustClassifier(), np.where(SCORE > 0, "yes", "no")),
        (RobustClassifier(), np.digitize(SCORE, [0, 1]) * 10),
        (RobustClassifier("hinge"), np.sign(SCORE).astype(int)),
        (RobustRegressor(), SCORE),
    ],
)
def test_predictions_equal_the_estimators(cli, model, y):
    cli.text(f"fit f --loss {model.loss} --model-out m", f=FRAME.assign(y=y).to_csv(index=False))
    table = predict(cli, t=FRAME[["city", "a"]].to_csv(index=False))
    assert table.pop("row").tolist() == list(range(1, 31))
    expected = pd.Series(model.fit(X, y).predict(X), name="prediction")
    pd.testing.assert_series_equal(table.pop("prediction"), expected, rtol=1e-10)
    if model.loss == "log_loss":
        assert list(table) == [f"probability_{label}" for label in model.classes_]
        assert table.to_numpy() == pytest.approx(model.predict_proba(X), rel=1e-10)
    else:
        assert list(table) == []


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_rows_need_no_labels(cli, zero_based):
    dump_svmlight_file(X, SCORE, "f", zero_based=zero_based)
    cli.text("fit f --loss squared_error --model-out m")
    expected = RobustRegressor().fit(X, SCORE).predict(np.vstack([np.zeros(3), X]))
    labelled = "7\n" + Path("f").read_text()
    for text in (labelled, re.sub(r"(?m)^\S+ ?", "", labelled)):
        assert predict(cli, t=text)["prediction"].to_numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("age,city\n30,Bern\n50,Oslo\n", ""),
        ("CITY;churned;Age\nBern;;30,0\nOslo;?;50\n", "--decimal ,"),
        ("a,no.,30,Bern\nb,,50,Oslo\n", "--no-header"),
        ("a,30,Bern\nb,50,Oslo\n", "--no-header"),
        ("30,Bern\n50,Oslo\n", "--no-header"),
    ],
)
def test_format_1_opens_and_columns_match_by_name_or_position(cli, text, options):
    assert scores(cli, text, options) == ([-2, 3], [])


@pytest.mark.parametrize("case", RELEASED)
def test_format_1_predicts_as_its_release_did(cli, case):
    for run in RELEASED[case]["runs"]:
        files = {"m": json.dumps(RELEASED[case]["model"]), "t": run["file"]}
        result = cli.json(f"predict m t {run['options']}", **files)
        assert result["classes"] == run["classes"]
        expected = run["predictions"]
        assert result["predictions"] == (
            expected if run["classes"] else pytest.approx(expected, 1e-14)
        )
        np.testing.assert_allclose(result["probabilities"] or 0, run["probabilities"] or 0, 1e-14)


def test_format_1_does_not_read_a_row_that_it_drops(cli):
    model = json.loads(FORMAT_1)
    model["csv"]["impute"] = False
    files = {"m": json.dumps(model), "t": "age,city\n30,Bern\nunknown,\n-999.0,Oslo\n50,Oslo\n"}
    result = cli.json("predict m t", **files)
    assert result["predictions"] == ["no", None, None, "yes"]
    assert result["warnings"] == ["t: dropped 2 of 4 rows for missing cells"]


def test_gaps_and_marks_are_filled_as_in_training(cli):
    assert scores(cli, "age,city\n,\n-999.0,Bern\n50,\n") == (
        [0.5, -1, 1.5],
        ["t: filled 4 missing cell(s) in 'age', 'city'"],
    )
    assert scores(cli, "a,,\n", "--no-header")[0] == [0.5]


def test_unseen_categories_are_counted(cli):
    values, (warning,) = scores(cli, "age,city\n30,Rome\n30,Bern\n50,Rome\n")
    assert values == [-1, -2, 1]
    assert re.search("2 row.* of 'city' that training never saw.*'Rome'", warning)


def test_a_dropped_row_keeps_its_place(cli):
    cli.text("fit f --model-out m", f=FRAME.assign(y=SCORE > 0).to_csv(index=False))
    assert "--drop-missing" in cli.refusal("predict m t", t="a,city\n9,Bern\n,Oslo\n-9,Oslo\n")
    lines = cli.text("predict m t --drop-missing").splitlines()
    assert (lines[1][:7], lines[2], lines[3][:8]) == ("1,True,", "2,,,", "3,False,")


def test_a_model_without_names_expects_no_header(cli):
    cli.text("fit f --no-header --rho 0 --model-out m", f="1,a\n2,b\n3,a\n4,b\n")
    assert predict(cli, t="1\n9\n")["prediction"].tolist() == ["a", "b"]
    assert "give --header" in cli.refusal("predict m t", t="x\n9\n")
    assert predict(cli, "--header")["prediction"].tolist() == ["b"]
    cli.text("fit f --no-header --rho 0 --model-out m", f="u,a\nv,b\nu,a\nv,b\n")
    assert "give --header" in cli.refusal("predict m t", t="x\nv\n")
    assert len(predict(cli, "--header", t="x\nNew York\nRoute 66\n")) == 2


def test_a_column_does_not_stand_in_for_its_namesake_in_another_case(cli):
    cli.text("fit f --model-out m", f="x,X,y\n1,2,a\n2,1,b\n3,5,b\n4,4,a\n")
    assert "lacks the training column(s) 'X'" in cli.refusal("predict m t", t="x\n1\n")


@pytest.mark.parametrize(
    ("label", "written"),
    [
        ("=1+1", "'=1+1"),
        ("@A1", "'@A1"),
        ("-2+3", "'-2+3"),
        ("+x", "'+x"),
        ("-1", "-1"),
        ("é,", "é,"),
    ],
)
def test_a_label_is_never_written_as_a_formula(cli, label, written):
    command = "fit f --rho 0 --categorical y --model-out m"
    cli.text(command, f=f'x,y\n1,"{label}"\n2,b\n3,"{label}"\n4,b\n')
    out = cli.text("predict m t", t="x\n-9\n")
    assert pd.read_csv(io.StringIO(out), dtype=str)["prediction"].tolist() == [written]
    assert cli.json("predict m t")["predictions"] == [label]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("age\n30\n", "", "lacks the training column(s) 'city'"),
        ("30,Bern\n50,Oslo\n", "", "give --no-header"),
        ("30\n", "--no-header", "1 column(s) to match by position"),
        ("age,age,city\n1,2,Bern\n", "", "shares the name 'age'"),
        ("age,city\nold,Bern\n", "", "holds 'old'"),
        ("1 1:30\n1 1:50\n", "", "holds LIBSVM rows"),
    ],
)
def test_rows_that_do_not_suit_the_model_are_refused(cli, text, options, message):
    assert message in cli.refusal(f"predict m t {options}", m=FORMAT_1, t=text)


def test_an_overflow_is_refused(cli):
    files = {"m": FORMAT_1.replace("0.1,", "1e300,"), "t": "age,city\n1,Bern\n1e300,Bern\n"}
    assert "row 2 overflows" in cli.refusal("predict m t", **files)


def test_a_newer_model_asks_for_a_newer_fdro(cli):
    assert "has format 3" in cli.refusal("predict m t", m='{"format": 3}', t="")


def damaged_models():
    yield from (FORMAT_1[:200], "", "[]", "[" * 100_000, "age,city\n", b"\x80\x04\x95")
    for old, new in [
        ("0.1, ", ""),
        ("0.1", "NaN"),
        ("0.1", '"0.1"'),
        ("0.1", "9" * 400),
        ("40.0", "null"),
        ("[-4.0]", "[-4.0, 1]"),
        ('"Oslo"', '"Bern"'),
        ('"yes"', '"no"'),
        ('"yes"', "NaN"),
        ('"name": "age"', '"name": "wage"'),
        ("log_loss", "squared_error"),
        ("log_loss", "unknown"),
    ]:
        yield FORMAT_1.replace(old, new)
    for key in json.loads(FORMAT_1).keys() - {"fit"} | json.loads(FORMAT_1)["csv"].keys():
        yield FORMAT_1.replace(f'"{key}":', '"other":')


def test_a_damaged_model_gets_one_line(cli):
    for model in damaged_models():
        assert "m is damaged" in cli.refusal("predict m t", m=model, t="age,city\n30,Bern\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("f --model-out m --weights-out ./m", "the same file"),
        ("f --model-out f", "it is an input"),
        ("f --model-out m --test absent", "cannot read absent"),
        ("f --model-out m --loss hinge", "Only binary"),
        ("--dataset iris --model-out m", "needs a training FILE"),
    ],
)
def test_a_failed_fit_leaves_the_old_model(cli, command, message):
    assert message in cli.refusal(f"fit {command}", f="x,y\n1,a\n2,b\n3,c\n", m="old")
    assert (Path("m").read_text(), sorted(os.listdir())) == ("old", ["f", "m"])
