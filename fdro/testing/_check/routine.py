"""Calling the routine under test, and turning whatever it does into a `Reply`."""

import inspect
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

PARAMETERS = {"worst_case": ("losses",), "project": ("w",), "mirror_step": ("p", "gain")}
TIMEOUT, CRASH = "timeout", "crash"


class Reply(NamedTuple):
    """Finite weights of the right shape, or else the kind of failure and what happened."""

    weights: Vector | None
    seconds: float
    kind: str | None = None
    detail: str = ""


class TimeIsUp(BaseException):
    """Not an Exception, so that the routine does not catch it by accident."""


class Routine:
    """A function, called in this process. Its time limit can interrupt only Python code."""

    def __init__(self, function: Callable[..., Any], operation: str) -> None:
        if not callable(function):
            raise TypeError(f"the routine must be a function, not {type(function).__name__}")
        self.function = function
        self.rho_by_name = _takes_rho_by_name(function, PARAMETERS[operation])
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "routine"
        home = getattr(function, "__module__", "")
        # Where a test can import it from, if anywhere.
        self.module = home if getattr(sys.modules.get(home), name, None) is function else None

    def __call__(self, arguments: tuple[Vector, ...], rho: float, limit: float) -> Reply:
        try:
            with _alarm(limit):
                return self.attempt(arguments, rho)
        except TimeIsUp:
            return timed_out(limit)

    def attempt(self, arguments: tuple[Vector, ...], rho: float) -> Reply:
        """One call with no time limit. A warning, as of an overflow on the way, is no failure."""
        copies = [argument.copy() for argument in arguments]
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            start = perf_counter()
            try:
                function = self.function
                answer = function(*copies, rho=rho) if self.rho_by_name else function(*copies, rho)
            except (Exception, SystemExit) as error:
                return Reply(None, perf_counter() - start, "exception", describe(error))
            seconds = perf_counter() - start
        if not all(map(np.array_equal, copies, arguments)):
            return Reply(None, seconds, "input changed", "it wrote to its argument")
        return _as_reply(answer, arguments[0].size, seconds)

    def close(self) -> None:
        """Only an `IsolatedRoutine` has anything to close."""


def _takes_rho_by_name(function: Callable[..., Any], vectors: tuple[str, ...]) -> bool:
    try:
        signature = inspect.signature(function)
    except ValueError:  # some compiled functions have none
        return False
    rho = signature.parameters.get("rho")
    by_name = rho is not None and rho.kind is rho.KEYWORD_ONLY
    try:
        signature.bind(*vectors, rho=1.0) if by_name else signature.bind(*vectors, 1.0)
    except TypeError:
        taken = ", ".join(signature.parameters)
        raise TypeError(
            f"the routine must take ({', '.join(vectors)}, rho), not ({taken})"
        ) from None
    return by_name


def _as_reply(answer: Any, n: int, seconds: float) -> Reply:
    try:
        weights = np.asarray(answer).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError, RuntimeError) as error:
        detail = f"it returned a {type(answer).__name__}, not real weights ({describe(error)})"
        return Reply(None, seconds, "wrong shape", detail)
    if weights.shape != (n,):
        return Reply(None, seconds, "wrong shape", f"the shape is {weights.shape}, not {(n,)}")
    if not np.isfinite(weights).all():
        return Reply(None, seconds, "NaN", f"a weight is {weights[~np.isfinite(weights)][0]}")
    return Reply(weights, seconds)


def timed_out(limit: float) -> Reply:
    return Reply(None, 0.0, TIMEOUT, f"no answer in {limit:g} s; raise the timeout if it is slow")


def describe(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Raise TimeIsUp after so long. Only the main thread gets signals, and not on Windows."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def ring(*_: object) -> None:
        raise TimeIsUp

    handler = signal.signal(signal.SIGALRM, ring)
    earlier = signal.setitimer(signal.ITIMER_REAL, seconds)
    start = perf_counter()
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if earlier[0]:  # such as pytest-timeout's
            remaining = max(earlier[0] - (perf_counter() - start), 1e-6)
            signal.setitimer(signal.ITIMER_REAL, remaining, earlier[1])
