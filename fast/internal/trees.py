"""The search tree of Appendix C and Algorithms 2 to 5, which `proofs_check` checks."""

from fast._trees.bst import (
    algorithm_2_sample,
    algorithm_3_update,
    algorithm_4_shrink,
    algorithm_5_floor,
)
from fast._trees.tree import NIL, Tree, all_keys, build, root, summary

__all__ = [
    "NIL",
    "Tree",
    "algorithm_2_sample",
    "algorithm_3_update",
    "algorithm_4_shrink",
    "algorithm_5_floor",
    "all_keys",
    "build",
    "root",
    "summary",
]
