"""`fdro interval`."""

import subprocess
import sys
from pathlib import Path

import pytest

import fdro
from fdro import confidence_interval

VALUES = [1.5, -2, 3, 4.25]


def lines(values, name="x"):
    return "".join(f"{line}\n" for line in (name, *values))


@pytest.mark.parametrize(
    ("values", "options", "settings", "method"),
    [
        (VALUES, "", {}, "calibrated; k = 0; coverage is asymptotic"),
        (VALUES, "--level 0.5 --k -1", {"level": 0.5, "k": -1}, "calibrated; k = -1"),
        (VALUES, "--no-calibrate", {"calibrate": False}, "uncalibrated; k = 0; coverage is asym"),
        (VALUES, "--bounds -5 5", {"bounds": (-5, 5)}, "betting; coverage is guaranteed within"),
        ([0] * 30, "", {}, "Clopper-Pearson; coverage is guaranteed if only 0 and 1"),
        ([0, 1, 1], "--no-calibrate", {"calibrate": False}, "uncalibrated; k = 0"),
        ([3, 3], "--bounds 0 9", {"bounds": (0, 9)}, "betting"),
    ],
)
def test_the_interval_is_the_librarys_and_says_what_it_promises(
    cli, values, options, settings, method
):
    result = cli.json(f"interval f {options}", f=lines(values))
    assert (result["low"], result["high"]) == confidence_interval(values, **settings)
    assert (result["n"], result["mean"]) == (len(values), pytest.approx(sum(values) / len(values)))
    assert (result["method"], result["warnings"]) == (method.partition(";")[0], [])
    assert f"  {method}" in cli.text(f"interval f {options}")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([3, 3], "", "give --bounds LOW HIGH"),
        (VALUES, "--bounds 0 5", "-2"),
        (VALUES, "--bounds 5 -5", "bounds"),
        (VALUES, "--bounds -5 5 --no-calibrate", "not allowed with"),
        ([1e308, -1e308], "", "overflows"),
    ],
)
def test_an_interval_that_cannot_be_given_is_refused(cli, values, options, message):
    assert message in cli.refusal(f"interval f {options}", f=lines(values))


def test_an_interval_without_width_warns(cli):
    assert "all equal" in cli.json("interval f --no-calibrate", f=lines([3, 3]))["warnings"][0]


def test_what_was_decided_and_dropped_is_said(cli):
    text = "Survey\ncity;v\na;10,5\nb;20\nc;NA\nd;29,5\nTotal;60\n"
    assert "--column to choose among 'city', 'v'" in cli.refusal("interval f", f=text)
    result = cli.json("interval f --column v --drop-missing")
    assert (result["mean"], result["warnings"]) == (
        20,
        ["f: dropped 1 of 4 rows for missing cells"],
    )
    assert result["reading"] == [
        "';' between cells",
        "skipped 1 line(s) above the table",
        "left out the totals on line 7",
        "decimal commas",
    ]
    assert "; ".join(result["reading"]) in cli.text("interval f --column v --drop-missing")


def test_the_summary_shows_names_as_text_and_enough_digits(cli):
    text = lines([1e9 + j for j in range(4)], "[/red]:smile:\x1b")
    out = cli.text("interval f --no-calibrate", f=text)
    assert r"'[/red]:smile:\x1b', 4 values" in out
    assert "95% interval  1000000000.512 to 1000000002.488" in out


def test_it_does_not_wait_for_scikit_learn(tmp_path):
    (tmp_path / "f").write_text(lines(VALUES))
    script = "import sys, fdro._cli; fdro._cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "interval", tmp_path / "f"]
    out = subprocess.check_output(command, cwd=Path(fdro.__file__).parents[1], text=True).split()
    assert "mean" in out
    assert not {"sklearn", "scipy.stats", "cvxpy"} & {*out}
