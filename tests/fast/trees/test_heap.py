"""The heap that tells which weight reaches zero next."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fast._trees.lazy.heap import heapify, pop, push


@given(st.lists(st.integers(-20, 20), max_size=40), st.lists(st.integers(-20, 20), max_size=10))
def test_entries_leave_in_the_order_of_their_keys(first, later):
    keys = np.array(first + later, dtype=float)
    heap, size = np.arange(keys.size), len(first)
    heapify(heap, size, keys)
    for entry in range(size, keys.size):
        size = push(heap, size, keys, entry)
    order = []
    while size:
        order.append(heap[0])
        size = pop(heap, size, keys)
    assert sorted(order) == list(range(keys.size))
    assert keys[order].tolist() == sorted(keys)
