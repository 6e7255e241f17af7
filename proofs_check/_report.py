"""The report: one HTML page that needs no other file and no network."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from proofs_check import _figures, _output
from proofs_check._judge import Outcome, Settings


def render(outcomes: Sequence[Outcome], settings: Settings) -> str:
    environment = Environment(
        loader=PackageLoader("proofs_check", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        outcomes=outcomes, settings=settings, figures=_figures, output=_output
    )
