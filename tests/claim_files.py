"""Pieces of the claims that a user might write."""

HEAD = '"""A title."""\nfrom proofs_check import *\nclaim = Claim()\n'
SOUND = """
@claim.step(role="result", faults={"too small": {"bound": 0.0}})
def sound(run, bound=2.0):
    yield at_most(1.0, bound)
"""


def step(body, options=""):
    return f"\n@claim.step({options})\ndef other(run, x=0):\n    {body}\n"
