"""Reading an input file once, and writing an output file whole or not at all."""

import gzip
import io
import math
import mmap
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import cramjam

from fdro._core.memory import memory_limit, require_memory

BYTES_PER_CHARACTER = 4  # the text, and its numbers as columns and as a matrix
TYPICAL_AFTER = 2**27  # once this much is unpacked, the rest is taken to expand as it did


def _unpacked(codec: Any, file: BinaryIO) -> BinaryIO:
    """Python's own bz2 and lzma stop without a word at padding, or at a damaged second stream."""
    room = int(limit if (limit := memory_limit()) < math.inf else 2**34) // BYTES_PER_CHARACTER
    with mmap.mmap(-1, room) as buffer:  # it takes memory only as it fills
        try:
            return io.BytesIO(buffer[: codec.decompress_into(file.read(), buffer)])
        except cramjam.DecompressionError as error:
            most = f"the {room / 2**30:,.1f} GiB that there is memory for"
            raise OSError(f"it is damaged, or unpacks to more than {most} ({error})") from None


UNPACK: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": partial(_unpacked, cramjam.bzip2),
    ".xz": partial(_unpacked, cramjam.xz),
}


def read_utf8(path: str, encoding: str | None) -> bytes:
    """The whole file in UTF-8, with no byte-order mark and each line ended by a line feed.

    It may be compressed, or a pipe. Bytes are what pandas and scikit-learn parse without a copy.
    """
    unpack, text = UNPACK.get(Path(path).suffix.lower()), io.BytesIO()
    encoding = encoding or "utf-8"
    try:
        with (
            open(path, "rb") as file,
            io.TextIOWrapper(unpack(file) if unpack else file, encoding) as stream,
        ):
            chunk = stream.read(2**20).removeprefix("\ufeff")
            while chunk:
                text.write(chunk.encode())
                _require_room(path, text.tell(), file)
                chunk = stream.read(2**20)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"cannot read {path}: {reason(error)}") from None
    except UnicodeError as error:
        raise _not_text(path, encoding, str(error)) from None
    if bytes(text.getbuffer()[-1:]) != b"\n":
        text.write(b"\n")
    data = text.getvalue()
    if b"\0" in data:  # pandas would silently end the cell there
        raise _not_text(path, encoding, "it holds a zero byte")
    if data.isspace():
        raise ValueError(f"{path} is empty")
    return data


def _require_room(path: str, length: float, file: BinaryIO) -> None:
    """`length` bytes have been unpacked so far."""
    if length > TYPICAL_AFTER and file.seekable():
        length *= max(1, os.path.getsize(path) / file.tell())
    require_memory(BYTES_PER_CHARACTER * length, f"reading {path}", "use a sample of its rows")


def _not_text(path: str, encoding: str, cause: str) -> ValueError:
    return ValueError(
        f"{path} is not {encoding} text ({cause}): a workbook's name must end in .xlsx, and "
        "a Parquet file's in .parquet; if it is text, give its --encoding, such as cp1252 or utf-16"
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
