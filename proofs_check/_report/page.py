"""The report: one HTML page that needs no other file and no network."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from proofs_check._report import figures, text
from proofs_check._runner.judge import Outcome, Settings


def render(outcomes: Sequence[Outcome], settings: Settings) -> str:
    environment = Environment(
        loader=PackageLoader("proofs_check._report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        outcomes=outcomes, settings=settings, figures=figures, output=text
    )
