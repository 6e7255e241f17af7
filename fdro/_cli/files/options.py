"""How a table is written, as far as the user has said. None leaves the choice to the reader."""

from dataclasses import dataclass
from typing import Literal

DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class CsvOptions:
    """Each field is the option of the same name."""

    encoding: str | None = None
    sheet: str | None = None
    sep: str | None = None
    quotes: bool | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    header: bool | None = None
    row_names: bool | None = None
    decimal: str | None = None
    thousands: str | None = None
    dates: DateOrder | None = None
    missing: tuple[str, ...] = ()
    drop_missing: bool = False

    def __post_init__(self) -> None:
        if self.decimal is not None and self.decimal == self.thousands:
            raise ValueError("--thousands must differ from --decimal")

    @property
    def decimal_marks(self) -> list[str]:
        """The marks that a number may have before its fraction."""
        return [self.decimal] if self.decimal else [m for m in ".," if m != self.thousands]
