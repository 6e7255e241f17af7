from pathlib import Path

import pytest

from fdro._cli import arguments
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.sample import read_sample
from fdro._cli.files.schema import Roles
from fdro._cli.files.training import read_training


@pytest.fixture
def column(cli):
    """The numbers that `fdro interval` reads in a file, with these options."""

    def read(text, *options):
        Path("f").write_bytes(text.encode())
        args = arguments.build_parser().parse_args(["interval", "f", *options])
        return read_sample("f", arguments.gathered(CsvOptions, args), args.column).values.tolist()

    return read


@pytest.fixture
def training(cli):
    """The data that `fdro fit` reads in a file, without the time that a fit takes."""

    def read(text, *options, classify=None, **roles):
        Path("f").write_bytes(text.encode())
        args = arguments.build_parser().parse_args(["fit", "f", *options])
        return read_training(
            "f", arguments.gathered(CsvOptions, args), Roles(**roles), classify=classify
        )

    return read
