"""The sets of weights over which the worst case is taken. The solvers see only `WeightSet`."""

from fdro._linear.weight_sets.ball import DivergenceBall
from fdro._linear.weight_sets.base import WeightSet
from fdro._linear.weight_sets.groups import Grouped
from fdro._linear.weight_sets.share import WorstShare

__all__ = ["DivergenceBall", "Grouped", "WeightSet", "WorstShare"]
