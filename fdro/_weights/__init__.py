"""The sets of weights that a worst case ranges over. Risks and solvers see only `WeightSet`."""

from fdro._weights.ball import DivergenceBall
from fdro._weights.base import WeightSet
from fdro._weights.groups import Grouped
from fdro._weights.penalised import Penalised
from fdro._weights.share import WorstShare

__all__ = ["DivergenceBall", "Grouped", "Penalised", "WeightSet", "WorstShare"]
