r"""Algorithm 2: one descent draws an index in proportion to its weight.

The weights are the nodes of a binary tree. Let a node have the weight $q$, and its left and right
subtrees the total weights $L$ and $R$. The descent reaches it with a coin $z$ in $[0, q + L + R)$.
It stays if $z < q$. It goes left with the coin $z - q$ if that is less than $L$, and otherwise
right with the coin $z - q - L$. The printed version branches on counts instead: see E4.

By induction on the height of a subtree, the coins that lead to any of its nodes form an interval
$[b, b + w)$, whose length is that node's weight $w$. For the subtree's root it is $[0, q)$, and the
steps below carry it up from a child. So a uniform coin draws $i$ with probability $p_i / S$.
"""

from sympy import And, Eq, Implies, symbols

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games.algorithm2 import add_checks
from proofs_check.sums import Statement, Term

claim = Claim(section="C", errata="e4")

q, L, R, z, b, w = symbols("q L R z b w", real=True)
WEIGHTS = [q > 0, L >= 0, R >= 0]


def same(one: Statement, other: Statement) -> Statement:
    return And(Implies(one, other), Implies(other, one))


def within(coin: Term, start: Term, length: Term) -> Statement:
    return And(start <= coin, coin < start + length)


@proof(claim, faults={"the coin keeps the weight that it passed over": {"passed": q}})
def coin_stays_in_range(passed: Term = q + L) -> Proof:
    """A coin that goes right lies in the range of the right subtree.

    One that goes left lies in $[0, L)$ by the test that sent it there. So the descent never enters
    an empty subtree.
    """
    return prove(within(z - passed, 0, R), given=[*WEIGHTS, z >= q + L, z < q + L + R])


@proof(claim, covers="Algorithm 2", faults={"the coin is not reduced, as printed": {"passed": 0}})
def interval_on_the_left(passed: Term = q) -> Proof:
    """The coins that lead to a node on the left form its interval there, moved up by $q$."""
    reaches = And(z >= q, z - q < L, within(z - passed, b, w))
    return prove(same(reaches, within(z, q + b, w)), given=[*WEIGHTS, b >= 0, b + w <= L])


@proof(claim, covers="Algorithm 2", faults={"the coin is not reduced, as printed": {"passed": 0}})
def interval_on_the_right(passed: Term = q + L) -> Proof:
    """The coins that lead to a node on the right form its interval there, moved up by $q + L$."""
    reaches = And(z - q >= L, within(z - passed, b, w))
    return prove(same(reaches, within(z, q + L + b, w)), given=[*WEIGHTS, b >= 0, b + w <= R])


@proof(claim, faults={"the shared scale forgotten": {"power": 0}})
def weight_of_a_subtree(power: int = 1) -> Proof:
    """A subtree's count $N$ and mean key $m$ give its total weight.

    A node with the key $e$ has the weight $1 + s e$, for a scale $s$ that all nodes share.
    """
    s, e, N, m, N_l, m_l, N_r, m_r = symbols("s e N m N_l m_l N_r m_r", real=True)
    parts = [Eq(q, 1 + s * e), Eq(L, N_l * (1 + s * m_l)), Eq(R, N_r * (1 + s * m_r))]
    whole = [N_l >= 0, N_r >= 0, Eq(N, 1 + N_l + N_r), Eq(m, (e + N_l * m_l + N_r * m_r) / N)]
    return prove(Eq(N * (1 + s**power * m), q + L + R), given=[*parts, *whole])


add_checks(claim)
