"""From parsed arguments to the options that the reader takes."""

from argparse import Namespace
from dataclasses import fields

from fdro._cli.files.options import CsvOptions


def csv_options(args: Namespace) -> CsvOptions:
    given = {field.name: getattr(args, field.name) for field in fields(CsvOptions)}
    # Before Python 3.13, argparse turns --missing=-- into an empty list.
    given["missing"] = tuple("--" if mark == [] else mark for mark in args.missing)
    return CsvOptions(**given)
