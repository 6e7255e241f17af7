"""The search tree of Appendix C and Algorithms 2 to 5, which `proofs_check` checks."""

from fast._trees.bst import algorithm_2_sample as algorithm_2_sample
from fast._trees.bst import algorithm_3_update as algorithm_3_update
from fast._trees.bst import algorithm_4_shrink as algorithm_4_shrink
from fast._trees.bst import algorithm_5_floor as algorithm_5_floor
from fast._trees.tree import NIL as NIL
from fast._trees.tree import Tree as Tree
from fast._trees.tree import all_keys as all_keys
from fast._trees.tree import build as build
from fast._trees.tree import root as root
from fast._trees.tree import summary as summary
