"""Reading an input file once, and writing an output file whole or not at all."""

import bz2
import gzip
import lzma
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fdro._io.memory import require_memory

OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
BYTES_PER_CHARACTER = 6  # the text, its copy for the parser, the parser's tokens and the numbers


def read_text(path: str, encoding: str) -> str:
    """The whole file, without a byte-order mark and with plain line ends. It may be a pipe."""
    opener = OPENERS.get(Path(path).suffix.lower(), open)
    chunks: list[str] = []
    try:
        require_room(path, os.path.getsize(path))
        with opener(path, "rt", encoding=encoding) as stream:
            while chunk := stream.read(2**24):
                chunks.append(chunk)
                require_room(path, sum(map(len, chunks)))  # a compressed file's size says little
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {reason(error)}") from None
    except UnicodeError as error:
        raise not_text(path, encoding, str(error)) from None
    text = "".join(chunks).removeprefix("\ufeff")
    if "\0" in text:  # pandas would silently end the cell there
        raise not_text(path, encoding, "it holds a zero byte")
    if not text or text.isspace():
        raise ValueError(f"{path} is empty")
    return text


def require_room(path: str, characters: int) -> None:
    require_memory(BYTES_PER_CHARACTER * characters, f"reading {path}", "use a sample of its rows")


def not_text(path: str, encoding: str, cause: str) -> ValueError:
    return ValueError(
        f"{path} is not {encoding} text ({cause}): save it as CSV in UTF-8, or give its "
        "--encoding, such as cp1252 or utf-16"
    )


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def quoted(text: str) -> str:
    """Text from a file, made short and safe for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[object]) -> str:
    items = [quoted(name) if isinstance(name, str) else str(name) for name in names]
    return ", ".join(items if len(items) <= 10 else [*items[:8], f"and {len(items) - 8:,} more"])


@contextmanager
def output_file(path: str, inputs: Iterable[str]) -> Iterator[Path]:
    """Yields a place to write, which becomes `path` if the block succeeds.

    A path that cannot be written is refused on entry, before the work that it would waste.
    """
    target = Path(path)
    if target.is_dir() or path.endswith(os.sep):
        raise ValueError(f"cannot write {path}: it is a folder")
    if target.exists():
        if any(os.path.exists(source) and target.samefile(source) for source in inputs):
            raise ValueError(f"cannot write {path}: it is an input")
        if not os.access(target, os.W_OK):
            raise ValueError(f"cannot write {path}: it is read-only")
        if not target.is_file():  # a pipe or a device must not be replaced
            yield target
            return
        if os.path.samestat(target.stat(), os.fstat(1)):
            raise ValueError(f"cannot write {path}: standard output already goes to that file")
    target = Path(os.path.realpath(target))
    try:
        folder = tempfile.TemporaryDirectory(prefix=".fdro-", dir=target.parent)
    except OSError as error:
        raise ValueError(f"cannot write {path}: {reason(error)}") from None
    with folder:
        draft = Path(folder.name, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
