"""The signature of a user's function."""

import inspect
import sys
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature | None:
    """None if it has none, as some compiled functions do not."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        # Evaluating an annotation would fail if its name is imported under TYPE_CHECKING.
        options = {"annotation_format": Format.STRING}
    try:
        return inspect.signature(function, **options)
    except ValueError:
        return None
