"""The commands and their options."""

import argparse
from typing import Any, NoReturn

from fdro._cli.argument_types import character, encoding, epochs, integer
from fdro._cli.verify_arguments import add_verify

DATASETS = ("breast-cancer", "diabetes", "digits", "iris", "wine")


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


def add_fit(parser: Parser) -> None:
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("file", nargs="?", metavar="FILE", help="CSV or LIBSVM; also .gz, .bz2 or .xz")
    source("--dataset", choices=DATASETS, help="data bundled with scikit-learn, standardised")
    add = parser.add_argument
    add("--target", metavar="COLUMN", help="the CSV column to predict (default: the last)")
    repeated: dict[str, Any] = {"metavar": "COLUMN", "action": "append", "default": []}
    add("--ignore", **repeated, help="a column to omit")
    add("--categorical", **repeated, help="a column of codes to one-hot encode, as text is")
    add("--impute", action="store_true", help="fill gaps with the median, or their own category")
    add("--test", metavar="FILE", help="score the model on this file")
    add("--weights-out", metavar="FILE", help="write each row's worst-case weight, as CSV")
    add("--model-out", metavar="FILE", help="write the model as JSON, for fdro predict")
    add("--verify", action="store_true", help="also solve with CVXPY, and compare")

    model = parser.add_argument_group("the model")
    add = model.add_argument
    add(
        "--loss",
        default="log_loss",
        help="log_loss (default), hinge, squared_error, absolute_error",
    )
    add("--k", type=float, default=2.0, help="2 (default) is chi-square, 1 Kullback-Leibler")
    size = model.add_mutually_exclusive_group().add_argument
    size("--rho", type=float, help="the size of the ball (default: 1.9207, the 95%% value)")
    size("--radius", type=float, help="the same as rho / n; inf is the worst row or group")
    size("--share", type=float, help="instead of a ball, the mean loss of this worst share")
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
    parser.add_argument("file", metavar="FILE", help="CSV or LIBSVM, with or without labels")
    add_csv(parser)


def add_interval(parser: Parser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="CSV; also .gz, .bz2 or .xz")
    add("--column", help="its name, or its position from 1; needed if there are several")
    add("--level", type=float, default=0.95, help="the confidence level (default: 0.95)")
    add("--k", type=float, default=0.0, help="0 (default) is empirical likelihood, 2 chi-square")
    add_csv(parser)


def add_csv(parser: Parser) -> None:
    add = parser.add_argument_group("reading CSV").add_argument
    add("--sep", type=character, help=r"between cells (default: whichever of , ; \t is in use)")
    add("--decimal", type=character, default=".", help="the decimal mark (default: .)")
    add("--thousands", type=character, help="the mark that groups digits (default: none)")
    add("--skip-rows", type=integer(0), default=0, metavar="N", help="lines above the header")
    add("--header", action=argparse.BooleanOptionalAction, help="whether there is a header")
    add("--drop-missing", action="store_true", help="drop rows with an empty cell where it matters")
    add(
        "--missing",
        metavar="TEXT",
        action="append",
        default=[],
        help="a mark for a gap, such as NA",
    )
    add("--encoding", type=encoding, default="utf-8", help="such as cp1252 (default: utf-8)")
