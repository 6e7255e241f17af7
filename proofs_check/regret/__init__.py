"""The regret of a bandit player: exactly, against the worst losses, and by simulation.

A `Player` is the p-player of Algorithm 1. Subclass it to try an algorithm of your own. Its regret
against weights p that are fixed before the draws is Reg = sum_t E l_t . (p - p_t).

- `all_paths` lists every sample path, so its expectations are exact. n^T may be about 1e5.
- `play` makes those paths into a model for the prover. n^T may be about 1e3.
- `adaptive` gives Reg under the worst adaptive losses, for n = 2 and T up to about 1e4.
- `simulated` gives independent samples whose mean is Reg, for any n and T.
"""

from proofs_check.regret._induction import Adaptive, adaptive, in_hindsight
from proofs_check.regret._models import parameters, play
from proofs_check.regret._paths import Paths, Round, all_paths
from proofs_check.regret._player import Player
from proofs_check.regret._simulation import simulated

__all__ = [
    "Adaptive",
    "Paths",
    "Player",
    "Round",
    "adaptive",
    "all_paths",
    "in_hindsight",
    "parameters",
    "play",
    "simulated",
]
