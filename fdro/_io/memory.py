"""Refusing, before it is tried, work that cannot fit in memory."""

import os
from contextlib import suppress
from pathlib import Path

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_limit() -> float:
    """The bytes that this machine or container has; infinite if the system does not say."""
    limit = float("inf")
    if hasattr(os, "sysconf"):
        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # no container, or "max"
        limit = min(limit, int(CONTAINER_LIMIT.read_text()))
    return limit


def require_memory(needed: float, work: str, advice: str) -> None:
    limit = memory_limit()
    if needed > limit:
        raise ValueError(
            f"{work} needs about {needed / 2**30:,.1f} GiB of memory, and the limit here is "
            f"{limit / 2**30:,.1f} GiB: {advice}"
        )
