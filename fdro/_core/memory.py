"""Refusing, before it is tried, work that cannot fit in memory."""

import os
import sys
from contextlib import suppress
from pathlib import Path

# Where cgroups of version 2 and of version 1 state a container's limit.
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> float:
    """The bytes that the machine, the container and `ulimit -v` allow; infinite if none says."""
    limits = [float("inf")]
    if sys.platform != "win32":
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            limits.append(address_space)
    for path in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_memory(needed: float, work: str, advice: str) -> None:
    limit = memory_limit()
    if needed > limit:
        raise ValueError(
            f"{work} needs about {needed / 2**30:,.1f} GiB of memory, and the limit here is "
            f"{limit / 2**30:,.1f} GiB: {advice}"
        )
