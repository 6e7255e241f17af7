"""What must hold of every balanced tree, checked from its keys and links alone."""

import math
import statistics
import sys

from fast._trees.tree import NIL


def halved(value, times):
    result = math.ldexp(value, -times)
    return 0.0 if times and abs(result) <= sys.float_info.min else result


def check_tree(tree):
    """Check links, order, balance and every subtree's statistics. Return the nodes in order."""
    *stored, halvings, count, height, left, right, parent = (
        tree[field].tolist() for field in tree.dtype.names
    )
    missed = [halvings[NIL] - own for own in halvings]
    key, centre, spread = (list(map(halved, field, missed)) for field in stored)
    # Once a tree is halved, each level may have lost what lies under the smallest normal number.
    lost = 2 * sys.float_info.min * (halvings[NIL] > 0)

    def visit(node, above):
        if node == NIL:
            return []
        assert parent[node] == above
        nodes = [*visit(left[node], node), node, *visit(right[node], node)]
        assert count[node] == len(nodes)
        assert height[node] == 1 + max(height[left[node]], height[right[node]])
        assert abs(height[left[node]] - height[right[node]]) <= 1
        # Relative to the subtree's own range, however small beside its keys: ties are exact.
        width = key[nodes[-1]] - key[nodes[0]]
        tolerance = 1e-13 * width + 1e-322 * (width > 0) + lost * height[node]
        offsets = [(key[other] - key[node]) / (width or 1) for other in nodes]
        mean = statistics.fmean(offsets)
        std = math.sqrt(statistics.fmean((offset - mean) ** 2 for offset in offsets))
        assert abs(centre[node] - mean * width) <= tolerance
        assert abs(spread[node] - std * width) <= tolerance
        return nodes

    assert (key[NIL], spread[NIL], count[NIL], height[NIL]) == (0, 0, 0, 0)
    nodes = visit(left[NIL], NIL)
    keys = [key[node] for node in nodes]
    assert keys == sorted(keys)
    return nodes


def is_shallow(tree):
    """Whether the height is within the bound for AVL trees."""
    top = tree[tree[NIL].left]
    return top.height <= 1.4405 * math.log2(top.count + 2)
