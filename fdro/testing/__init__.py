"""A testbed for anyone's code: `check` an implementation of an operation, or `race` a solver."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Problem", "check", "race", "standard_problems"]

if TYPE_CHECKING:
    from fdro.testing._check.run import check
    from fdro.testing._race.problems import Problem, standard_problems
    from fdro.testing._race.run import race
else:
    # Loaded on first use, so that the process that runs a user's routine starts quickly.
    _HOMES = {
        "check": "_check.run",
        "race": "_race.run",
        "Problem": "_race.problems",
        "standard_problems": "_race.problems",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
