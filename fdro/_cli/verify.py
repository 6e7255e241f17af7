"""`fdro verify`: check a user's routine with --against, or else `fast` against `reference`."""

from argparse import Namespace
from dataclasses import asdict, replace

import msgspec

from fdro import testing
from fdro._cli.output import Report, progress_bar
from fdro._core.memory import require_memory

ONLY_WITH_AGAINST = ("operation", "size", "delta", "tol", "float32", "timeout")
BYTES_PER_WEIGHT = 1000  # the inputs of the largest family, and the oracle's numbers


def run(args: Namespace) -> Report:
    report = check_fast(args) if args.against is None else check_routine(args)
    # JSON has no NaN, which is just what a broken routine returns. msgspec writes it as null.
    fields = msgspec.json.encode(report.fields, enc_hook=lambda array: array.tolist())
    return replace(report, fields=msgspec.json.decode(fields))


def check_fast(args: Namespace) -> Report:
    for option in ONLY_WITH_AGAINST:
        if getattr(args, option) is not None:
            raise ValueError(f"--{option} needs --against")
    from fdro._cli.verify_twins import check_twins  # only this waits for CVXPY to load

    return check_twins(args)


def check_routine(args: Namespace) -> Report:
    if args.k and len(args.k) > 1:
        raise ValueError("--against takes one --k, because the routine is not told k")
    if args.n:
        require_memory(BYTES_PER_WEIGHT * args.n, f"a check at n = {args.n:,}", "lower --n")
    options = {name: getattr(args, name) for name in (*ONLY_WITH_AGAINST, "seed")}
    options |= {"k": args.k and args.k[0], "largest_n": args.n}
    given = {name: value for name, value in options.items() if value is not None}
    if args.size == "none":
        given["size"] = None
    with progress_bar("Checking") as progress:
        result = testing.check(args.against, progress=progress, **given)
    fields = {"passed": result.passed, **asdict(result)}
    return Report(fields, str(result), None if result.passed else result.summary)
