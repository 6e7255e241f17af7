"""The `fdro` command. A subcommand is a module whose `run(args)` returns a `Report`."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from fdro._cli.arguments import build_parser

MISMATCH, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    sys.stderr = sys.stderr or io.StringIO()  # if it is closed, print would use standard output
    if sys.stdout is None:
        return fail("standard output is closed, so the result has nowhere to go", BAD_INPUT)
    try:
        return run(argv)
    except KeyboardInterrupt:
        return fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        return PIPE_CLOSED
    except MemoryError as error:
        return fail(f"out of memory. {error}", BAD_INPUT)
    except (OSError, ValueError) as error:
        return fail(str(error), BAD_INPUT)


def run(argv: Sequence[str] | None) -> int:
    args = build_parser().parse_args(argv)
    # Imported late, so that --help is instant and Ctrl-C during an import is caught.
    with long_lived_objects():
        from fdro._cli import output

        command = import_module(f"fdro._cli.{args.command}")
    # Warnings wait for the result, so that bad input gets its one line and nothing else.
    with warnings.catch_warnings(record=True) as caught, output.compilation_notice():
        warnings.simplefilter("always", UserWarning)
        report = command.run(args)
    messages = list(dict.fromkeys(one_line(str(warning.message)) for warning in caught))
    for message in messages:
        print(f"fdro: warning: {message}", file=sys.stderr)
    try:
        output.show(report, messages, as_json=args.json)
    except OSError:
        # Python flushes once more on leaving, and would complain of the pipe or the disk again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
    return fail(report.mismatch, MISMATCH) if report.mismatch else 0


@contextmanager
def long_lived_objects() -> Iterator[None]:
    """Spare the search for garbage among them, now and at exit. It is much of a short run."""
    was_enabled = gc.isenabled()
    gc.disable()
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def fail(message: str, status: int) -> int:
    print(f"fdro: {one_line(message)}", file=sys.stderr)
    return status


def one_line(message: str) -> str:
    return " ".join(line.strip() for line in message.strip().splitlines())
