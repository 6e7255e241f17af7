"""Checks of every claim in the appendix of Namkoong and Duchi (2016), step by step.

Run them with `python -m proofs_check`. The names below are what a claim's file is written with.
`proofs_check.sums` has the rules for sums and expectations, and `proofs_check.notation` the paper's
symbols and definitions.
"""

from proofs_check._runner.cases import Cases, at_most, close, identity, mean_at_most
from proofs_check._runner.claim import Claim
from proofs_check._runner.run import Run
from proofs_check._steps.proof import proof
from proofs_check._steps.prove import Proof, prove

__all__ = [
    "Cases",
    "Claim",
    "Proof",
    "Run",
    "at_most",
    "close",
    "identity",
    "mean_at_most",
    "proof",
    "prove",
]
