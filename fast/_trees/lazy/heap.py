"""A binary min-heap of indices into `keys`. It fills `heap[:size]`, and the caller keeps `size`."""

import numpy as np
from numpy.typing import NDArray

from fast._core.checks import Vector
from fast._trees.lazy.state import lean_kernel, subroutine

Indices = NDArray[np.intp]


@lean_kernel
def heapify(heap: Indices, size: int, keys: Vector) -> None:
    """Put the first `size` entries in heap order, in O(size) (Floyd's method)."""
    for place in range(size // 2 - 1, -1, -1):
        _sift_down(heap, size, keys, place, heap[place])


@subroutine
def push(heap: Indices, size: int, keys: Vector, entry: int) -> int:
    """Add an entry, and return the new size."""
    place = size
    while place > 0 and keys[entry] < keys[heap[(place - 1) // 2]]:
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = entry
    return size + 1


@subroutine
def pop(heap: Indices, size: int, keys: Vector) -> int:
    """Remove `heap[0]`, which has the least key, and return the new size."""
    _sift_down(heap, size - 1, keys, 0, heap[size - 1])
    return size - 1


@subroutine
def _sift_down(heap: Indices, size: int, keys: Vector, place: int, entry: int) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and keys[heap[child + 1]] < keys[heap[child]]:
            child += 1
        if keys[entry] <= keys[heap[child]]:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = entry
