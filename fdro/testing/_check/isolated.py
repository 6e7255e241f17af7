"""A routine in a child process, so that a hang in compiled code or a crash is only a failure."""

import faulthandler
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import reduce
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from threading import Thread
from time import perf_counter
from typing import Any

from fdro.testing._check.routine import CRASH, Reply, Routine, Vector, describe, timed_out

CALLS_PER_IMPORT = 6  # importing PyTorch, say, may take longer than any one call


class IsolatedRoutine:
    """FILE.py:NAME or MODULE:NAME, with the interface of `Routine`. Its child restarts at need."""

    def __init__(self, target: str, parameters: tuple[str, ...], limit: float) -> None:
        source, _, self.name = target.rpartition(":")
        if not source or not self.name:
            raise ValueError(f"the routine must be FILE.py:NAME or MODULE:NAME, not {target!r}")
        self.module = Path(source).stem if source.endswith(".py") else source
        self.request = (source, self.name, parameters, CALLS_PER_IMPORT * limit)
        self.target = target
        self.child: subprocess.Popen[bytes] | None = None
        self._start()

    def __call__(self, vectors: tuple[Vector, ...], size: float | None, limit: float) -> Reply:
        if self.child is None:
            self._start()
        start = perf_counter()
        try:
            return Reply(*self._ask((vectors, size, limit)))
        except ChildProcessError as error:
            seconds = perf_counter() - start
            return timed_out(limit) if seconds >= limit else Reply(None, 0.0, CRASH, str(error))

    def close(self) -> None:
        if self.child is not None:
            self.child.kill()
            self.watcher.join()
            with suppress(OSError), self.child:  # closes the pipes, and waits
                self.child = None

    def _start(self) -> None:
        self.child = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
        )
        self.watcher = Thread(target=_end_workers_with, args=[self.child], daemon=True)
        self.watcher.start()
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


def _end_workers_with(child: subprocess.Popen[bytes]) -> None:
    """A worker that outlived the child would hold its pipe open, and keep us waiting."""
    child.wait()
    if sys.platform != "win32":
        with suppress(OSError):  # there is none
            os.killpg(child.pid, signal.SIGKILL)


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

    source, name, parameters, limit = pickle.load(requests)
    # This timer needs no GIL, so it ends a loop in compiled code too, even if the parent is gone.
    faulthandler.dump_traceback_later(limit, file=nowhere, exit=True)
    try:
        routine = Routine(_load(source, name), parameters)
    except (Exception, SystemExit) as error:
        return reply(describe(error))
    reply(None)
    while requests.peek(1):
        vectors, size, limit = pickle.load(requests)
        faulthandler.dump_traceback_later(limit, file=nowhere, exit=True)
        reply(tuple(routine.attempt(vectors, size)))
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


if __name__ == "__main__":
    _serve()
