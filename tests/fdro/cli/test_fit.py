import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import hinge_loss, log_loss, mean_absolute_error, mean_squared_error

import reference
from fdro import RobustClassifier, RobustRegressor, robust_risk
from fdro._cli import fit

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 3)).round(3)
Y = np.where(X @ [2, -1, 0] + rng.logistic(size=30) > 0, 1, -1)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=Y)


def csv(frame=FRAME, **options):
    return frame.to_csv(**{"index": False, **options})


def assert_same_fit(result, model):
    assert result["objective"] == pytest.approx(model.objective_, rel=1e-6)
    assert result["coef"] == pytest.approx(np.squeeze(model.coef_), abs=1e-5)
    assert result["intercept"] == pytest.approx(np.squeeze(model.intercept_), abs=1e-5)


@pytest.fixture(scope="module")
def plain():
    return RobustClassifier().fit(X, Y)


@pytest.mark.parametrize(
    ("kind", "loss", "mean_loss"),
    [
        (RobustClassifier, "log_loss", lambda m: log_loss(Y, m.predict_proba(X))),
        (RobustClassifier, "hinge", lambda m: hinge_loss(Y, m.decision_function(X))),
        (RobustRegressor, "squared_error", lambda m: mean_squared_error(Y, m.predict(X))),
        (RobustRegressor, "absolute_error", lambda m: mean_absolute_error(Y, m.predict(X))),
    ],
)
def test_every_loss_matches_its_estimator(cli, kind, loss, mean_loss):
    model = kind(loss, k=1, radius=0.02, alpha=0.1, tol=1e-8).fit(X, Y)
    result = cli.json(f"fit f --loss {loss} --k 1 --radius 0.02 --alpha 0.1 --tol 1e-8", f=csv())
    assert_same_fit(result, model)
    assert (result["n"], result["d"], result["rho"], result["gap"]) == (30, 3, 0.6, model.gap_)
    assert result["train"]["mean_loss"] == pytest.approx(mean_loss(model))
    penalty = 0.05 * np.sum(model.coef_**2)
    assert result["train"]["robust_risk"] + penalty == pytest.approx(result["objective"])


def test_the_norm_and_the_intercept_can_be_limited(cli):
    result = cli.json("fit f --rho 0.1 --alpha 0 --max-norm 0.5 --no-intercept", f=csv())
    assert (np.linalg.norm(result["coef"]), result["intercept"]) == pytest.approx((0.5, 0))


def test_a_gap_that_cannot_be_proved_is_null(cli):
    assert cli.json("fit f --alpha 0", f=csv())["gap"] is None
    assert "no gap proved" in cli.text("fit f --alpha 0")


def test_verify_says_when_it_cannot_fail(cli):
    assert "judges nothing" in cli.json("fit f --alpha 0 --verify", f=csv())["warnings"][0]


def test_an_unconverged_fit_warns(cli):
    status, _, err = cli.run("fit f --max-iter 1", f=csv())
    assert status == 0
    assert "fdro: warning: the solver reached max_iter" in err


def test_bandit_is_seeded_and_checked_by_cvxpy(cli):
    command = "fit f --solver bandit --epochs 200 --alpha 0.1"
    result = cli.json(f"{command} --verify", f=csv())
    assert 0 < result["objective"] - result["reference"]["objective"] <= result["gap"] < 0.05
    assert result["coef"] == cli.json(command)["coef"] != cli.json(f"{command} --seed 1")["coef"]


def test_verify_fails_when_the_gap_is_wrong_or_cvxpy_gives_up(cli, monkeypatch):
    honest = fit.fit_fields
    monkeypatch.setattr(fit, "fit_fields", lambda *args: {**honest(*args), "objective": 1.0})
    status, out, err = cli.run("fit f --verify", f=csv())
    assert (status, "CVXPY" in out, "more than the gap" in err) == (1, True, True)

    def give_up(*args):
        raise reference.SolverFailure("inaccurate")

    monkeypatch.setattr("fdro._linear.solvers.by_reference.solve_by_reference", give_up)
    status, out, err = cli.run("fit f --verify")
    assert (status, "objective" in out, "not confirmed" in err) == (1, True, True)
    assert "inaccurate" in cli.refusal("fit f --solver reference")


def test_bundled_data_with_three_classes(cli):
    result = cli.json("fit --dataset iris")
    assert (np.shape(result["coef"]), result["classes"]) == ((3, 4), [0, 1, 2])
    assert result["train"]["accuracy"] > 0.95
    assert "569 rows, 30 features" in cli.text("fit --dataset breast-cancer")


@pytest.mark.parametrize(
    "labels", [["None", "Some"], [2, 10], [2**53, 2**53 + 1], [0.5, 1.5], ["False", "True"]]
)
def test_any_two_labels_give_the_same_fit(cli, plain, labels):
    result = cli.json("fit f", f=csv(FRAME.assign(y=np.where(Y < 0, *labels))))
    assert_same_fit(result, plain)
    assert (result["classes"], result["warnings"]) == (labels, [])


@pytest.mark.parametrize("labels", [["1", "2-5"], ["true", "unsure"], ["false", "true"]])
def test_a_test_file_of_one_class_spells_it_as_the_training_file_does(cli, labels):
    def accuracy(labels):
        training = csv(FRAME.assign(y=np.where(Y < 0, *labels)))
        test = csv(FRAME.assign(y=labels[0]))
        return cli.json("fit f --test t", f=training, t=test)["test"]["accuracy"]

    assert accuracy(labels) == accuracy(["no", "yes"])


def test_the_test_file_is_matched_by_name(cli, plain):
    rows = Y > 0  # one class alone
    test = FRAME[rows][["y", "c", "a", "b"]].astype(float).assign(note="x")
    result = cli.json("fit f --test t", f=csv(), t=csv(test, sep=";"))
    losses = -plain.predict_log_proba(X[rows])[:, 1]
    assert result["test"].pop("reading") == ["';' between cells"]
    assert result["test"] == pytest.approx(
        {
            "n": rows.sum(),
            "mean_loss": losses.mean(),
            "robust_risk": robust_risk(losses, radius=result["rho"] / 30),
            "worst_tenth": robust_risk(losses, share=0.1),
            "accuracy": plain.score(X[rows], Y[rows]),
        }
    )
    assert result["warnings"] == ["t: the model does not use 'note'"]


@pytest.mark.parametrize(
    ("command", "other", "message"),
    [
        ("f --test t", csv(FRAME.drop(columns="b")), "lacks the training column(s) 'b'"),
        ("f --test t", csv() + "0,0,0,7\n", "row 31 has the label '7', which is not among"),
        ("f --test t", "1 1:2\n", "t holds LIBSVM rows, where a table is needed"),
        ("f --test t --loss squared_error", "a,b,c,y\n1e200,0,0,0", "t: the losses overflow"),
        ("--dataset iris --test t", csv(), "--test needs a training FILE"),
        ("t", csv(FRAME.assign(y="yes")), "has only one class, 'yes'"),
        ("t --loss log_loss", csv(FRAME.assign(y=range(30))), "give --loss squared_error"),
        ("t", csv().replace("a,b", "a,a"), "shares the name 'a'"),
        ("t --loss squared_error", csv() + "0,0,0,high\n", "line 32, column 'y' holds 'high'"),
        ("t", "1 1:2\n# note\n\n-1 2:1 1:1\n", "line 4, '-1 2:1 1:1', is not a LIBSVM row"),
        ("t", "1 1:2\n" * 5000 + "-1 1:nan\n", "line 5001, '-1 1:nan'"),
        ("t", "a,y,\n1,0,5\n2,1,5\n", "column 3 has no name"),
        ("t", "cat 1:2\n", "line 1, 'cat 1:2'"),
        ("t", "1 1:2\n-1 3000000000:1\n", "the limit for an index is 2,147,483,647"),
        ("t", "1\n-1\n", "has labels but no features"),
        ("t --target y", "1 1:2\n", "--target is for CSV"),
        ("t --decimal ,", "1 1:2\n", "--decimal is for CSV"),
        ("t --no-header", "1 1:2\n", "--no-header is for CSV"),
        ("f --solver reference --verify", "", "CVXPY with itself"),
    ],
    ids=lambda value: value[:25],
)
def test_unusable_data_is_refused(cli, command, other, message):
    assert message in cli.refusal(f"fit {command}", f=csv(), t=other)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_gives_the_fit_of_csv(cli, plain, zero_based):
    dump_svmlight_file(X, Y, "f", zero_based=zero_based, comment="a comment")
    assert_same_fit(cli.json("fit f"), plain)


def test_a_libsvm_test_file_may_have_fewer_or_more_columns(cli, plain):
    dump_svmlight_file(X, Y, "f", zero_based=False)
    expected = -plain.predict_log_proba([[0, 0, 0], [0, 2, 0]])[:, 1].mean()
    for text, warnings in [("1\n+1 2:2\n", 0), ("1 9:5\n1 0:5 2:2\n", 1)]:
        result = cli.json("fit f --test t", t=text)
        assert result["test"]["mean_loss"] == pytest.approx(expected, abs=1e-5)
        assert len(result["warnings"]) == warnings


def test_weights_are_written_by_row(cli, plain):
    text = csv().replace("y\n", "y\n0,,0,1\n\n")
    cli.text("fit f --drop-missing --weights-out w", f=text)
    written = pd.read_csv("w")
    assert written["row"].tolist() == list(range(2, 32))
    assert written["weight"].to_numpy() == pytest.approx(plain.weights_, rel=1e-12)


def test_the_summary_keeps_markup_as_text(cli, plain):
    frame = FRAME.assign(y=np.where(Y < 0, "[/]", "[red]")).rename(columns={"a": "[bold]a"})
    out = cli.text("fit f", f=csv(frame))
    assert "'[/]', '[red]'" in out
    assert f"{plain.coef_[0, 0]:+.6g} for feature '[bold]a'" in out
    assert f"{plain.objective_:.10g}, proved gap" in out


@pytest.mark.parametrize(
    "text",
    [
        csv(index=True),
        csv(FRAME.rename("row {}".format), index=True, index_label="id"),
        "A title\n" + csv(sep=";", decimal=","),
    ],
    ids=["a saved index", "names", "European"],
)
def test_a_file_as_people_save_it_gives_the_clean_fit(cli, plain, text):
    result = cli.json("fit f", f=text)
    assert_same_fit(result, plain)
    assert result["warnings"] == []
    assert f"read          {result['reading'][0]}" in cli.text("fit f")


def test_a_quantity_gets_squared_error(cli):
    result = cli.json("fit f --target a", f=csv())
    assert_same_fit(result, RobustRegressor().fit(FRAME.drop(columns="a"), FRAME["a"]))
    assert result["loss"] == cli.json("fit --dataset diabetes")["loss"] == "squared_error"
