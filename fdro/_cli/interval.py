"""`fdro interval`: a confidence interval for the mean of a column."""

import math
from argparse import Namespace

import numpy as np

from fast.internal import checked_k
from fdro._cli.files.files import quoted
from fdro._cli.files.table import read_column
from fdro._cli.options import csv_options
from fdro._cli.output import Report, summary
from fdro._core.warn import warn
from fdro._risk.intervals import confidence_interval
from fdro._risk.risk import weighted_mean
from fdro._weights.size import rho_for_level


def run(args: Namespace) -> Report:
    checked_k(args.k), rho_for_level(args.level)  # refused before a long read
    name, sample = read_column(args.file, csv_options(args), args.column)
    low, high = confidence_interval(sample, level=args.level, k=args.k)
    mean = weighted_mean(sample, np.full(sample.size, 1 / sample.size))
    if sample.min() == sample.max():
        warn("the values are all equal, so the interval has no width")

    digits = digits_to_separate(low, high)
    table = summary(
        {
            "column": f"{quoted(name)}, {sample.size:,} values",
            "mean": f"{mean:.{digits}g}",
            f"{100 * args.level:.10g}% interval": f"{low:.{digits}g} to {high:.{digits}g}",
            "method": f"k = {args.k:g}; coverage is asymptotic",
        }
    )
    fields = {"low": low, "high": high, "mean": mean, "n": sample.size}
    return Report({**fields, "column": name, "level": args.level, "k": args.k}, table)


def digits_to_separate(low: float, high: float) -> int:
    """Seven significant digits, or as many as show the width to three."""
    if low >= high:
        return 7
    size = max(abs(low), abs(high))
    return min(17, max(7, 4 + math.ceil(-math.log10(high / size - low / size))))
