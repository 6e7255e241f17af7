"""Calling the routine under test, and turning whatever it does into a `Reply`."""

import signal
import sys
import threading
import warnings
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fdro.testing._signature import signature_of

Vector = NDArray[np.float64]

TIMEOUT, CRASH = "timeout", "crash"
RING_AGAIN = 0.2  # seconds; a routine that is interrupted may wait for its workers as it cleans up


class Reply(NamedTuple):
    """An array of any shape, or else the kind of failure and what happened."""

    answer: Vector | None
    seconds: float
    kind: str | None = None
    detail: str = ""


class TimeIsUp(BaseException):
    """Not an Exception, so that the routine does not catch it by accident."""


class Routine:
    """A function, called in this process. Its time limit can interrupt only Python code."""

    def __init__(self, function: Callable[..., Any], parameters: tuple[str, ...]) -> None:
        if not callable(function):
            raise TypeError(f"the routine must be a function, not {type(function).__name__}")
        self.function = function
        self.keyword = _keyword_of_last(function, parameters)
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "routine"
        home = getattr(function, "__module__", "")
        # Where a test can import it from, if anywhere.
        self.module = home if getattr(sys.modules.get(home), name, None) is function else None

    def __call__(self, vectors: tuple[Vector, ...], size: float | None, limit: float) -> Reply:
        return _within(limit, partial(self.attempt, vectors, size))

    def attempt(self, vectors: tuple[Vector, ...], size: float | None) -> Reply:
        """One call with no time limit. A warning, as of an overflow on the way, is no failure."""
        copies = [vector.copy() for vector in vectors]
        arguments = [*copies] if size is None else [*copies, size]
        keywords = {self.keyword: arguments.pop()} if self.keyword else {}
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            start = perf_counter()
            try:
                answer = self.function(*arguments, **keywords)
            except (Exception, SystemExit) as error:
                return Reply(None, perf_counter() - start, "exception", describe(error))
            seconds = perf_counter() - start
        if not all(map(np.array_equal, copies, vectors)):
            return Reply(None, seconds, "input changed", "it wrote to its argument")
        try:
            # NumPy refuses a tensor that has a gradient, or that is on a GPU.
            values = answer.tolist() if hasattr(answer, "detach") else answer
            return Reply(np.asarray(values).astype(np.float64, casting="same_kind"), seconds)
        except (TypeError, ValueError, RuntimeError) as error:
            detail = f"it returned a {type(answer).__name__}, not real numbers ({describe(error)})"
            return Reply(None, seconds, "wrong shape", detail)

    def close(self) -> None:
        """Only an `IsolatedRoutine` has anything to close."""


def _keyword_of_last(function: Callable[..., Any], parameters: tuple[str, ...]) -> str | None:
    """The name of the last argument, if the function takes it only by that name."""
    if (signature := signature_of(function)) is None:
        return None
    *first, name = parameters
    last = signature.parameters.get(name)
    by_name = last is not None and last.kind is last.KEYWORD_ONLY
    try:
        signature.bind(*first, **{name: name}) if by_name else signature.bind(*parameters)
    except TypeError:
        wanted, taken = ", ".join(parameters), ", ".join(signature.parameters)
        raise TypeError(f"the routine must take ({wanted}), not ({taken})") from None
    return name if by_name else None


def timed_out(limit: float) -> Reply:
    return Reply(None, 0.0, TIMEOUT, f"no answer in {limit:g} s; raise the timeout if it is slow")


def describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


def _within(limit: float, attempt: Callable[[], Reply]) -> Reply:
    """Interrupt it after so long. Only the main thread gets signals, and not on Windows."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        return attempt()

    def ring(*_: object) -> None:
        raise TimeIsUp

    earlier, start = signal.setitimer(signal.ITIMER_REAL, 0), perf_counter()
    handler = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, limit, RING_AGAIN)
        reply = attempt()
        signal.setitimer(signal.ITIMER_REAL, 0)  # here, so that a late ring is still caught
    except TimeIsUp:
        reply = timed_out(limit)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if earlier[0]:  # such as pytest-timeout's
            remaining = max(earlier[0] - (perf_counter() - start), 1e-6)
            signal.setitimer(signal.ITIMER_REAL, remaining, earlier[1])
    return reply
