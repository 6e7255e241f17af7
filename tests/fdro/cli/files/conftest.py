from pathlib import Path

import pytest

from fdro._cli import arguments
from fdro._cli.files.sample import read_sample
from fdro._cli.files.schema import Roles
from fdro._cli.files.training import read_training
from fdro._cli.options import csv_options


@pytest.fixture
def column(cli):
    """The numbers that `fdro interval` reads in a file, with these options."""

    def read(text, *options):
        Path("f").write_bytes(text.encode())
        args = arguments.build_parser().parse_args(["interval", "f", *options])
        return read_sample("f", csv_options(args), args.column).values.tolist()

    return read


@pytest.fixture
def training(cli):
    """The data that `fdro fit` reads in a file, without the time that a fit takes."""

    def read(text, *options, classify=None, **roles):
        Path("f").write_bytes(text.encode())
        args = arguments.build_parser().parse_args(["fit", "f", *options])
        return read_training("f", csv_options(args), Roles(**roles), classify=classify)

    return read
