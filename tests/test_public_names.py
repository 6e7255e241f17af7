"""The names, arguments, flags and JSON fields that a released manual has shown still exist."""

import importlib
import inspect
import json
import re
import subprocess
import sys
from contextlib import suppress
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

import reference
from fdro import RobustRegressor
from fdro._cli import main

HERE = Path(__file__).parent
SIGNATURES = (HERE / "public_names.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", SIGNATURES, ids=lambda line: line.partition("(")[0])
def test_every_released_call_is_still_accepted(line):
    module, path, arguments = re.fullmatch(r"([\w.]+):([\w.]+)(?:\((.*)\))?", line).groups()
    if module == "fdro.torch":
        pytest.importorskip("torch")
    *owners, last = path.split(".")
    owner = reduce(getattr, owners, importlib.import_module(module))
    if last in inspect.get_annotations(owner) and arguments is None:  # a field of a record
        return
    found = getattr(owner, last)
    if arguments is None:
        return
    released = inspect.signature(eval(f"lambda {arguments}: None")).parameters
    present = inspect.signature(found).parameters
    for place, (name, old) in enumerate(released.items()):
        new = present[name]
        assert new.kind == old.kind
        assert old.default is old.empty or new.default is not new.empty
        assert old.kind > old.POSITIONAL_OR_KEYWORD or list(present).index(name) == place
    for name in present.keys() - released.keys():
        new = present[name]
        assert new.default is not new.empty or new.kind in (new.VAR_POSITIONAL, new.VAR_KEYWORD)


def test_released_attributes_exist():
    X, y = np.array([[0.0], [1.0], [3.0]]), np.array([0.0, 1.0, 2.0])
    fitted = "coef_ intercept_ weights_ objective_ gap_ rho_ n_iter_ solve_time_"
    assert set(fitted.split()) <= set(dir(RobustRegressor(rho=0.1).fit(X, y)))
    record = reference.fit_linear(X, y, loss="squared_error", rho=0.1)
    assert_fields(record._asdict(), "coef intercept objective weights slopes iterations")


def assert_fields(record, names):
    assert set(names.split()) <= record.keys()


@pytest.fixture
def fdro(capsys, tmp_path, monkeypatch):
    """Runs a command with --json, beside a table that needs every released reading option."""
    monkeypatch.chdir(tmp_path)
    rows = [f"r{i};{i % 7},5;1.00{i % 5};{'sí' if i % 7 + i % 3 > 4 else 'no'}" for i in range(30)]
    lines = ["A title", "id;x;z;y", *rows, "r30;?;1.000;no", "r31;;1.000;no"]
    Path("table.csv").write_text("\n".join(lines), encoding="cp1252")

    def run(command):
        status = main([*command.split(), "--json"])
        out, err = capsys.readouterr()
        assert status == 0, err
        return json.loads(out)

    return run


READING = (
    "--sep ; --decimal , --thousands . --skip-rows 1 --header --drop-missing --missing ? "
    "--encoding cp1252"
)


FLAGS = {
    "fit": "--categorical --group --impute --model-out --share",
    "predict": "--sep --decimal --thousands --skip-rows --header --no-header --missing --encoding",
    "verify": "--against --operation --delta --tol --timeout",
}


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags_that_no_command_below_uses_exist(command, capsys):
    with suppress(SystemExit):
        main([command, "--help"])
    assert set(FLAGS[command].split()) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))


def test_predict_keeps_its_fields(fdro):
    Path("new.csv").write_text("x,y\n1,a\n2,b\n3,a\n4,b\n", encoding="utf-8")
    fdro("fit new.csv --radius 0.01 --model-out model.json")
    assert_fields(fdro("predict model.json new.csv"), "classes predictions probabilities warnings")


def test_fit_keeps_its_flags_and_fields(fdro):
    fit = fdro(
        f"fit table.csv {READING} --target y --ignore id --test table.csv --weights-out w.csv "
        "--verify --loss hinge --k 2 --rho 0.1 --alpha 0.01 --max-norm 100 --solver auto "
        "--tol 1e-5 --max-iter 500 --seed 1"
    )
    assert_fields(fit, "objective gap coef intercept n d features classes seconds iterations")
    assert_fields(fit, "loss k rho solver train test reference warnings")
    assert_fields(fit["reference"], "objective gap seconds")
    for scores in (fit["train"], fit["test"]):
        assert_fields(scores, "n mean_loss robust_risk accuracy")
    assert (fit["n"], fit["features"], fit["classes"]) == (30, ["x", "z"], ["no", "sí"])
    assert len(Path("w.csv").read_text(encoding="utf-8").splitlines()) == 31
    assert fdro("fit --dataset iris --radius 0.01 --no-intercept --epochs 500")["n"] == 150


def test_interval_keeps_its_flags_and_fields(fdro):
    interval = fdro(f"interval table.csv {READING} --column x --level 0.9 --k 2")
    assert_fields(interval, "low high mean n column level k")
    Path("bare.csv").write_text("1\n2\n3\n4\n", encoding="utf-8")
    assert fdro("interval bare.csv --no-header")["n"] == 4


def test_verify_keeps_its_flags_and_fields(fdro):
    result = fdro("verify --n 10 --k 1 2 --seed 3")
    assert_fields(result, "n agrees comparisons")
    for comparison in result["comparisons"]:
        assert_fields(comparison, "k function delta error risk_error")
        assert_fields(comparison, "fast_seconds reference_seconds")
    assert {comparison["k"] for comparison in result["comparisons"]} == {1, 2}


def test_proofs_check_keeps_its_claims_flags_and_fields(tmp_path):
    def proofs_check(*arguments):
        command = [sys.executable, "-m", "proofs_check", *arguments]
        return subprocess.check_output(command, cwd=HERE.parent, text=True)

    listed = {line.split()[0] for line in proofs_check("--list").splitlines() if line}
    numbered = {"lemma": "123", "theorem": "1234", "b": "1234", "algorithm": "2345", "e": "123456"}
    released = {f"{kind}{number}" for kind, numbers in numbered.items() for number in numbers}
    assert released | {"corollary1", "coverage", "gap", "series", "variance"} <= listed

    report = tmp_path / "report.html"
    result = json.loads(
        proofs_check("e4", "--seed", "1", "--thorough", "--json", "--report", report)
    )
    assert_fields(result, "seed thorough claims")
    (claim,) = result["claims"]
    assert_fields(claim, "id title tightness cases faults_caught faults_planted steps")
    assert claim["verdict"] == claim["expected"] == "refuted"
    for step in claim["steps"]:
        assert_fields(step, "name title role verdict expected tightness evidence faults crash")
        assert_fields(step, "cases witness")
    assert report.stat().st_size > 0
