"""`fdro interval`: a confidence interval for the mean of a column."""

import math
from argparse import Namespace
from typing import NamedTuple

import numpy as np

from fast.internal import Vector, checked_k
from fdro._cli.arguments import gathered
from fdro._cli.files.files import quoted
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.sample import read_sample
from fdro._cli.output import Report, summary
from fdro._core.warn import warn
from fdro._risk.intervals import checked_bounds, checked_level, confidence_interval
from fdro._weights.means import weighted_mean


class Method(NamedTuple):
    name: str
    promise: str


def run(args: Namespace) -> Report:
    checked_k(args.k), checked_level(args.level), checked_bounds(args.bounds)  # before a long read
    name, sample, notes = read_sample(args.file, gathered(CsvOptions, args), args.column)
    method = method_for(sample, args)
    if sample.min() == sample.max():
        if method.name == "calibrated":
            raise ValueError(
                f"{args.file}: every value is {sample[0]:g}, which says nothing of their spread: "
                "give --bounds LOW HIGH, the least and greatest value that is possible"
            )
        if args.no_calibrate:
            warn("the values are all equal, so the interval has no width")
    low, high = confidence_interval(
        sample, level=args.level, k=args.k, bounds=args.bounds, calibrate=not args.no_calibrate
    )
    if not math.isfinite(low) or not math.isfinite(high):
        raise ValueError(f"{args.file}: the interval overflows; scale its values down")
    mean = weighted_mean(sample, np.full(sample.size, 1 / sample.size))

    digits = digits_to_separate(low, high)
    rows = {
        "column": f"{quoted(name)}, {sample.size:,} values",
        "read": "; ".join(notes),
        "mean": f"{mean:.{digits}g}",
        f"{100 * args.level:.10g}% interval": f"{low:.{digits}g} to {high:.{digits}g}",
        "method": f"{method.name}; {method.promise}",
    }
    fields = {"low": low, "high": high, "mean": mean, "n": sample.size, "column": name}
    fields |= {"level": args.level, "k": args.k, "bounds": args.bounds, "method": method.name}
    return Report({**fields, "reading": notes}, summary(rows))


def method_for(sample: Vector, args: Namespace) -> Method:
    """The one that `confidence_interval` takes. Each needs the values to be independent draws."""
    if args.bounds:
        return Method("betting", "coverage is guaranteed within the bounds, however often you look")
    if not args.no_calibrate and np.isin(sample, (0, 1)).all():
        return Method("Clopper-Pearson", "coverage is guaranteed if only 0 and 1 are possible")
    name = "uncalibrated" if args.no_calibrate else "calibrated"
    return Method(name, f"k = {args.k:g}; coverage is asymptotic")


def digits_to_separate(low: float, high: float) -> int:
    """Seven significant digits, or as many as show the width to three."""
    if low >= high:
        return 7
    size = max(abs(low), abs(high))
    return min(17, max(7, 4 + math.ceil(-math.log10(high / size - low / size))))
