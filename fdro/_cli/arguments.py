"""The commands and their options, apart from their code so that --help is instant."""

import argparse
from inspect import signature
from typing import Any, NoReturn, TypeVar

from fdro._cli.argument_types import character, encoding, epochs, integer

DATASETS = ("breast-cancer", "diabetes", "digits", "iris", "wine")
TABLE = "a table: CSV (also .gz, .bz2 or .xz), .xlsx or .parquet"

Record = TypeVar("Record")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def build_parser() -> Parser:
    parser = Parser(prog="fdro", description="Distributionally robust optimisation.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_options in [
        ("fit", "fit a robust linear model, with a proved gap to the optimum", add_fit),
        ("predict", "apply a model that fit has kept to new rows, and print CSV", add_predict),
        ("interval", "print a confidence interval for the mean of a column", add_interval),
        ("verify", "check the fast algorithms against CVXPY, or check your own", add_verify),
    ]:
        command = commands.add_parser(name, help=summary, description=summary)
        add_options(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def gathered(kind: type[Record], args: argparse.Namespace) -> Record:
    """The dataclass whose fields are the options of the same names."""
    given = {name: getattr(args, name) for name in signature(kind).parameters}
    for name, value in given.items():
        if isinstance(value, list):
            # Before Python 3.13, argparse turns --missing=-- into an empty list.
            given[name] = tuple("--" if text == [] else text for text in value)
    return kind(**given)


def add_fit(parser: Parser) -> None:
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("file", nargs="?", metavar="FILE", help=f"{TABLE}; or LIBSVM")
    source("--dataset", choices=DATASETS, help="data bundled with scikit-learn, standardised")
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the column to predict (default: the last)")
    repeated: dict[str, Any] = {"metavar": "COLUMN", "action": "append", "default": []}
    add("--ignore", **repeated, help="a column to omit")
    add("--keep", **repeated, help="a column to use, though it looks like ids")
    add("--categorical", **repeated, help="a column of codes to one-hot encode, as text is")
    add("--impute", action="store_true", help="fill gaps with the median, or their own category")
    add("--test", metavar="FILE", help="score the model on this file")
    add("--weights-out", metavar="FILE", help="write each row's worst-case weight, as CSV")
    add("--model-out", metavar="FILE", help="write the model as JSON, for fdro predict")
    add("--verify", action="store_true", help="also solve with CVXPY, and compare")

    model = parser.add_argument_group("the model")
    add = model.add_argument
    losses = "log_loss or hinge for classes; squared_error or absolute_error for a quantity"
    add("--loss", help=f"{losses} (default: the first of those that suit the target)")
    add("--k", type=float, default=2.0, help="2 (default) is chi-square, 1 Kullback-Leibler")
    size = model.add_mutually_exclusive_group().add_argument
    size("--rho", type=float, help="the size of the ball (default: 1.9207; with --group, inf)")
    size("--radius", type=float, help="the same as rho / n; inf is the worst row or group")
    size("--share", type=float, help="instead of a ball, the mean loss of this worst share")
    size("--temperature", type=float, metavar="T", help="instead, charge T times the divergence")
    add("--group", **repeated, help="reweight only whole groups of rows, which this column names")
    add("--alpha", type=float, default=1e-4, help="penalty (alpha / 2) |coef|^2 (default: 1e-4)")
    add("--max-norm", type=float, help="require |coef| <= MAX_NORM")
    add("--no-intercept", action="store_true", help="fix the intercept at 0")

    add = parser.add_argument_group("the solver").add_argument
    add("--solver", choices=("auto", "bandit", "reference"), default="auto", help="default: auto")
    add("--tol", type=float, default=1e-6, help="auto stops at this relative gap (default: 1e-6)")
    add("--epochs", "--max-iter", type=epochs, help="bandit's epochs; auto's most iterations")
    add("--seed", type=integer(0), default=0, help="for bandit's draws (default: 0)")
    add_csv(parser)


def add_predict(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the file that fit --model-out wrote")
    parser.add_argument("file", metavar="FILE", help="a table or LIBSVM, with or without labels")
    add_csv(parser)


def add_interval(parser: Parser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=TABLE)
    add("--column", help="its name, or its position from 1; needed if there are several")
    add("--level", type=float, default=0.95, help="the confidence level (default: 0.95)")
    add("--k", type=float, default=0.0, help="0 (default) is empirical likelihood, 2 chi-square")
    method = parser.add_mutually_exclusive_group().add_argument
    method(
        "--bounds",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the least and greatest value that is possible; the coverage is then guaranteed",
    )
    method("--no-calibrate", action="store_true", help="the plain ball, too short at a small n")
    add_csv(parser)


def add_verify(parser: Parser) -> None:
    add = parser.add_argument
    add("--n", type=integer(2), help="the number of weights (default: 300)")
    add("--k", type=float, nargs="+", action="extend", help="default: -1 0 0.5 1 1.5 2 3")
    add("--seed", type=integer(0), default=0, help="for the random inputs (default: 0)")

    add = parser.add_argument_group(
        "checking your own routine",
        "It is called as NAME(values, size), or NAME(p, gain, size) for mirror_step, and returns "
        "the weights, or one number for risk. With --size none it takes no size, and there is no "
        "ball. --k takes one value (default: 2), and --n is the largest n (default: 5000).",
    ).add_argument
    add("--against", metavar="TARGET", help="the routine, as FILE.py:NAME or MODULE:NAME")
    operations = ("worst_case", "project", "mirror_step", "risk")
    add("--operation", choices=operations, help="what it computes (default: worst_case)")
    sizes = ("rho", "radius", "share", "temperature", "none")
    add("--size", choices=sizes, help="what its last argument means (default: rho)")
    add("--delta", type=float, help="use the relaxed set, p >= DELTA / n (default: the simplex)")
    add("--tol", type=float, help="the relative error allowed (default: 1e-6)")
    add("--float32", action="store_true", default=None, help="it computes in float32 (tol: 1e-3)")
    add("--timeout", type=float, metavar="SECONDS", help="allowed for one call (default: 10)")


def add_csv(parser: Parser) -> None:
    add = parser.add_argument_group("gaps").add_argument
    dropping = "drop the rows with a gap where it matters; predict gives them an empty prediction"
    add("--drop-missing", action="store_true", help=dropping)
    marks: dict[str, Any] = {"metavar": "TEXT", "action": "append", "default": []}
    add("--missing", **marks, help="an unusual mark for a gap, such as -999")

    add = parser.add_argument_group(
        "reading a table", "These override what the reader works out, or settle a doubt of its."
    ).add_argument
    either = argparse.BooleanOptionalAction
    add("--encoding", type=encoding, help="such as cp1252 (default: utf-8, or the model's)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook that has several")
    add("--sep", type=character, help="the separator between cells")
    add("--quotes", action=either, help="whether double quotes enclose a cell")
    add("--skip-rows", type=integer(0), metavar="N", help="the lines above the table")
    add("--skip-footer", type=integer(0), metavar="N", help="the lines below the table")
    add("--header", action=either, help="whether there is a header")
    add("--row-names", action="store_const", const=True, help="the first column has no header")
    add("--decimal", type=character, help="the decimal mark")
    add("--thousands", type=character, help="the mark that groups digits")
    add("--dates", choices=("day-first", "month-first"), help="how to read 01/02/2024")
