"""Calling the routine under test, in this process or in one that can be stopped."""

import faulthandler
import inspect
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

PARAMETERS = {"worst_case": ("losses",), "project": ("w",), "mirror_step": ("p", "gain")}
TIMEOUT, CRASH = "timeout", "crash"
CALLS_PER_IMPORT = 6  # importing PyTorch, say, may take longer than any one call


class Outcome(NamedTuple):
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
        module = sys.modules.get(getattr(function, "__module__", ""))
        importable = getattr(module, self.name, None) is function
        self.module = module.__name__ if module and importable else "__main__"

    def __call__(self, arguments: tuple[Vector, ...], rho: float, limit: float) -> Outcome:
        try:
            with _alarm(limit):
                return self.attempt(arguments, rho)
        except TimeIsUp:
            return _timed_out(limit)

    def attempt(self, arguments: tuple[Vector, ...], rho: float) -> Outcome:
        copies = [argument.copy() for argument in arguments]
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            start = perf_counter()
            try:
                function = self.function
                answer = function(*copies, rho=rho) if self.rho_by_name else function(*copies, rho)
            except (Exception, SystemExit) as error:
                return Outcome(None, perf_counter() - start, "exception", _describe(error))
            seconds = perf_counter() - start
        if not all(map(np.array_equal, copies, arguments)):
            return Outcome(None, seconds, "input changed", "it wrote to its argument")
        return _as_outcome(answer, arguments[0].size, seconds)

    def close(self) -> None:
        pass


class IsolatedRoutine:
    """FILE.py:NAME or MODULE:NAME, called in a child process, which may hang or crash."""

    def __init__(self, target: str, operation: str, limit: float) -> None:
        source, _, self.name = target.rpartition(":")
        if not source or not self.name:
            raise ValueError(f"the routine must be FILE.py:NAME or MODULE:NAME, not {target!r}")
        self.module = Path(source).stem if source.endswith(".py") else source
        self.request = (source, self.name, operation, CALLS_PER_IMPORT * limit)
        self.target = target
        self.child: subprocess.Popen[bytes] | None = None
        self._start()

    def __call__(self, arguments: tuple[Vector, ...], rho: float, limit: float) -> Outcome:
        if self.child is None:
            self._start()
        start = perf_counter()
        try:
            return Outcome(*self._ask((arguments, rho, limit)))
        except ChildProcessError as error:
            seconds = perf_counter() - start
            return _timed_out(limit) if seconds >= limit else Outcome(None, 0.0, CRASH, str(error))

    def close(self) -> None:
        if self.child is not None:
            self.child.kill()
            with suppress(OSError), self.child:  # closes the pipes, and waits
                self.child = None

    def _start(self) -> None:
        self.child = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        source, name, _, limit = self.request
        try:
            problem = self._ask(self.request)
        except ChildProcessError:
            problem = f"importing it ended the process, or took over {limit:g} s"
        if problem:
            self.close()
            raise ValueError(f"cannot check {source}:{name}: {problem}")

    def _ask(self, request: object) -> Any:
        child: Any = self.child
        try:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            return pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            raise ChildProcessError(f"its process ended with status {child.returncode}") from None
        except KeyboardInterrupt:
            self.close()
            raise


def _serve() -> None:
    """The child's side: load the routine, then answer calls until the parent closes the pipe."""
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)  # what the routine prints goes to standard error
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports Ctrl-C

    def reply(answer: object) -> None:
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.flush()
        pickle.dump(answer, replies)
        replies.flush()

    source, name, operation, limit = pickle.load(requests)
    # This timer needs no GIL, so it ends a loop in compiled code too, even if the parent is gone.
    faulthandler.dump_traceback_later(limit, file=nowhere, exit=True)
    try:
        routine = Routine(_load(source, name), operation)
    except (Exception, SystemExit) as error:
        return reply(_describe(error))
    reply(None)
    while requests.peek(1):
        arguments, rho, limit = pickle.load(requests)
        faulthandler.dump_traceback_later(limit, file=nowhere, exit=True)
        reply(tuple(routine.attempt(arguments, rho)))
    return None


def _load(source: str, name: str) -> Any:
    if not source.endswith(".py"):
        return pkgutil.resolve_name(f"{source}:{name}")
    spec: Any = spec_from_file_location(Path(source).stem, source)
    sys.path.insert(0, str(Path(source).resolve().parent))  # as when the file is run
    module = module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return reduce(getattr, name.split("."), module)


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


def _as_outcome(answer: Any, n: int, seconds: float) -> Outcome:
    try:
        weights = np.asarray(answer).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError, RuntimeError) as error:
        detail = f"it returned a {type(answer).__name__}, not real weights ({_describe(error)})"
        return Outcome(None, seconds, "wrong shape", detail)
    if weights.shape != (n,):
        return Outcome(None, seconds, "wrong shape", f"the shape is {weights.shape}, not {(n,)}")
    if not np.isfinite(weights).all():
        return Outcome(None, seconds, "NaN", f"a weight is {weights[~np.isfinite(weights)][0]}")
    return Outcome(weights, seconds)


def _timed_out(limit: float) -> Outcome:
    return Outcome(None, 0.0, TIMEOUT, f"no answer in {limit:g} s; raise the timeout if it is slow")


def _describe(error: BaseException) -> str:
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


if __name__ == "__main__":
    _serve()
