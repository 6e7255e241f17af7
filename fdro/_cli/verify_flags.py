"""The options of `fdro verify --against`. Nothing heavy is imported, so that --help is instant."""

from argparse import ArgumentParser


def add_against(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "checking your own routine",
        "It is called as NAME(values, rho), or NAME(p, gain, rho) for mirror_step, and returns the "
        "weights. --k then takes one value (default: 2), and --n is the largest n (default: 5000).",
    ).add_argument
    add("--against", metavar="TARGET", help="the routine, as FILE.py:NAME or MODULE:NAME")
    operations = ("worst_case", "project", "mirror_step")
    add("--operation", choices=operations, help="what it computes (default: worst_case)")
    add("--delta", type=float, help="use the relaxed set, p >= DELTA / n (default: the simplex)")
    add("--tol", type=float, help="the error allowed in q = n p, times max(1, q) (default: 1e-6)")
    add("--timeout", type=float, metavar="SECONDS", help="allowed for one call (default: 10)")
