"""The answers of `reference`, quickly: O(n) searches, O(log n) trees and Algorithm 1."""

from fast._risk_tree import RiskTree
from fast._twins import divergence, mirror_step, project, worst_case

__all__ = ["RiskTree", "divergence", "mirror_step", "project", "worst_case"]
