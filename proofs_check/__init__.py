"""Checks of every claim in the appendix of Namkoong and Duchi (2016), step by step.

Run them with `python -m proofs_check`. The names below are what a claim's file is written with.
"""

from proofs_check._prover.prove import prove
from proofs_check._runner.cases import Cases, at_most, close, identity, mean_at_most
from proofs_check._runner.claim import Claim
from proofs_check._runner.run import Run

__all__ = ["Cases", "Claim", "Run", "at_most", "close", "identity", "mean_at_most", "prove"]
