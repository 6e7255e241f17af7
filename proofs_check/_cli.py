"""`python -m proofs_check`."""

import argparse
import io
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

from joblib import Parallel, cpu_count, delayed
from rich.console import Console
from rich.progress import track

from proofs_check._prover.kernel import solver
from proofs_check._report import terminal, text
from proofs_check._report.record import as_json
from proofs_check._runner.catalogue import claim_ids, load
from proofs_check._runner.judge import JudgedClaim, Settings, judge
from proofs_check._runner.second_solver import replay

# Each worker holds its own CVXPY and numba, and the slowest claim sets the pace anyway.
MOST_WORKERS = 8


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"proofs_check: {message}\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(argv)
    names = list(dict.fromkeys(options.claims)) or claim_ids()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack Greek letters
        sys.stdout.reconfigure(errors="backslashreplace")
    with redirect_stdout(sys.stderr):  # a claim's file may print as it loads
        _refuse_bad_options(parser, options)
    console = Console(highlight=False, markup=False, emoji=False)
    if options.list:
        for entry in map(load, names):
            print(f"{entry.id:19} {entry.title}")
        return 0

    # The cores go to the claims, or to the Monte Carlo runs of one long claim.
    jobs = cpu_count() if options.thorough and len(names) == 1 else 1
    settings = Settings(options.seed, options.thorough, jobs)
    try:
        outcomes, queries = _judge_all(names, settings)
        opinion = replay(queries, _workers(names)) if options.second_solver else None
    except KeyboardInterrupt:
        parser.exit(130, "proofs_check: interrupted\n")
    if options.json:
        print(as_json(outcomes, settings, opinion))
    else:
        if len(outcomes) == 1:
            terminal.print_argument(console, outcomes[0])
        terminal.print_table(console, outcomes)
        if opinion:
            console.print(text.second_opinion(opinion))
    failures = [outcome for outcome in outcomes if not outcome.as_expected]
    for outcome in failures:
        lines = [*text.problems(outcome), f"replay: {text.replay_command(outcome, settings)}"]
        print(f"{outcome.id}: {outcome.verdict}", *lines, sep="\n  ", file=sys.stderr)
    for line in text.unconfirmed(opinion) if opinion else ():
        print(line, file=sys.stderr)
    if options.report:
        from proofs_check._report.page import render  # matplotlib is slow to import

        try:
            options.report.write_text(render(outcomes, settings, opinion), encoding="utf-8")
        except OSError as error:
            parser.error(f"cannot write the report: {error}")
        print(f"Wrote {options.report}", file=sys.stderr)
    return 1 if failures or (opinion and not opinion.agrees) else 0


def _parser() -> Parser:
    parser = Parser(
        prog="python -m proofs_check",
        description="Check the claims of Namkoong and Duchi (2016), step by step.",
        epilog="Exits with 1 if a verdict is not the expected one or the second solver does not "
        "confirm a query, and with 2 on bad input.",
    )
    add = parser.add_argument
    add("claims", nargs="*", metavar="CLAIM", help="an id or a .py file; one alone shows its steps")
    add("--seed", type=int, default=0, metavar="N", help="seed of searches and simulations")
    add("--thorough", action="store_true", help="more cases and longer runs: takes minutes")
    add("--report", type=Path, metavar="FILE", help="also write a self-contained HTML page")
    add("--json", action="store_true", help="print one JSON object in place of the table")
    add("--second-solver", action="store_true", help="ask cvc5 every query that Z3 accepted")
    add("--list", action="store_true", help="list the claims and stop")
    return parser


def _refuse_bad_options(parser: Parser, options: argparse.Namespace) -> None:
    """Before the checks run, so that no minutes are lost to a typing mistake."""
    if options.seed < 0:
        parser.error(f"--seed must be at least 0, not {options.seed}")
    if options.list and (options.json or options.report or options.second_solver):
        parser.error("--list runs nothing, so it takes no --json, --report or --second-solver")
    if options.second_solver and find_spec("cvc5") is None:
        parser.error("--second-solver needs cvc5: pip install 'fdro[second-solver]'")
    if options.report and (options.report.is_dir() or not options.report.parent.is_dir()):
        parser.error(f"--report must name a file in an existing folder, not {options.report}")
    if options.report and (options.report.suffix == ".py" or str(options.report) in claim_ids()):
        parser.error(f"--report would write to {options.report}, a claim: give it a page's name")
    for name in options.claims:
        try:
            load(name)
        except Exception as error:  # a user's file can raise anything
            parser.error(f"cannot load {name}: {error}")


def _workers(names: Sequence[str]) -> int:
    return min(len(names), int(cpu_count()), MOST_WORKERS)


def _judge_all(names: Sequence[str], settings: Settings) -> tuple[list[JudgedClaim], set[str]]:
    """The outcomes, and the queries that Z3 accepted on the way."""
    workers = Parallel(_workers(names), return_as="generator_unordered")
    # The slowest claim is near the end of the list. Begun last, it would leave cores idle.
    results = workers(delayed(_judge_one)(name, settings) for name in reversed(names))
    console = Console(stderr=True)
    label = "Checking (the first run also compiles)"
    quiet = not console.is_terminal
    done = track(results, label, len(names), console=console, transient=True, disable=quiet)
    outcomes, queries = zip(*done, strict=True)
    return sorted(outcomes, key=lambda outcome: names.index(outcome.source)), set().union(*queries)


def _judge_one(name: str, settings: Settings) -> tuple[JudgedClaim, set[str]]:
    # All the queries of this process, because a claim may cite a lemma that was proved earlier.
    return judge(name, settings), set(solver.ACCEPTED)
