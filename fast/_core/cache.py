"""A disk cache for compiled kernels that is never stale and never the cause of an error.

numba's own cache watches only the file that defines a kernel, although the machine code includes
callees and constants from other files. It lets errors of reading and writing escape, and runs
machine code without checking that it is whole.
"""

import functools
import hashlib
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


@functools.cache
def source_digest(package: str) -> bytes:
    """A hash of every Python file in a top-level package."""
    digest = hashlib.sha256()
    for folder in getattr(sys.modules.get(package), "__path__", ()):
        for path in sorted(Path(folder).rglob("[!.]*.py")):  # editors hide lock files with a dot
            digest.update(path.read_bytes())
    return digest.digest()


@contextmanager
def ctrl_c_delayed() -> Iterator[None]:
    """Deliver Ctrl-C when the block has ended. Only the main thread can be interrupted."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    pressed = []
    signal.signal(signal.SIGINT, lambda *arguments: pressed.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            handler(*pressed[0])


class CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Machine code is stored with its key and a checksum, and loaded only if both are right."""

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        if (stored := super().load(key)) is None:
            return None
        checksum, content = stored
        if hashlib.sha256(content).digest() != checksum:
            return None
        stored_key, data = pickle.loads(content)
        # Two processes that compile different signatures at once can choose the same file.
        return data if stored_key == key else None


class SourceCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel, valid for one state of `fast` and of the kernel's own package."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        package = function.__module__.partition(".")[0]
        key = hashlib.sha256(source_digest("fast") + source_digest(package)).hexdigest()[:16]
        # The key is in the file names, not just in the index: numba writes the index first, so
        # on a full disk a new index could otherwise point to old machine code.
        self._prefix = f"{self._impl.filename_base}.{key}"
        self._cache_file = CheckedFiles(
            self.cache_path, self._prefix, self._impl.locator.get_source_stamp()
        )

    # Here numba fills its tables of operations. Interrupted, it loses one until Python restarts.
    @ctrl_c_delayed()
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # saving reads the index too, and that may be beyond repair
            super().save_overload(sig, data)
            self._remove_outdated_files()

    def _remove_outdated_files(self) -> None:
        # The files are named <module>.<kernel>-<line>.<Python version>.<key>...
        kernel, _, place = self._impl.filename_base.rpartition("-")
        python = place.partition(".")[2]
        for path in Path(self.cache_path).glob(f"{kernel}-*.{python}.*nb[ci]"):
            if not path.name.startswith(self._prefix):
                path.unlink()
