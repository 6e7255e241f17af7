"""The options of `fdro verify`, apart from the command so that --help is instant."""

from argparse import ArgumentParser

from fdro._cli.argument_types import integer


def add_verify(parser: ArgumentParser) -> None:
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
