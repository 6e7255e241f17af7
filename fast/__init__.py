"""The answers of `reference`, quickly: O(n) searches, O(log n) trees and Algorithm 1."""

from fast._adversary import Adversary
from fast._mirror_descent import Descent, bandit_mirror_descent
from fast._risk_tree import RiskTree
from fast._twins import divergence, mirror_step, project, worst_case

__all__ = [
    "Adversary",
    "Descent",
    "RiskTree",
    "bandit_mirror_descent",
    "divergence",
    "mirror_step",
    "project",
    "worst_case",
]
