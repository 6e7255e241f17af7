"""From parsed arguments to the options that the reader takes."""

from argparse import Namespace

from fdro._cli.files.cells import CsvOptions


def csv_options(args: Namespace) -> CsvOptions:
    return CsvOptions(
        sep=args.sep,
        decimal=args.decimal,
        thousands=args.thousands,
        skip_rows=args.skip_rows,
        header=args.header,
        drop_missing=args.drop_missing,
        # Before Python 3.13, argparse turns --missing=-- into an empty list.
        missing=tuple("--" if mark == [] else mark for mark in args.missing),
        encoding=args.encoding,
    )
