r"""Algorithm 3: changing one weight keeps the tree valid, in O(log n).

The node is removed, and inserted with its new weight. On the way back to the root, each node
recomputes its count, mean and variance from those of its children. The tree is an AVL tree: where
the heights of two siblings have come to differ by 2, one or two rotations restore a difference of
at most 1. A rotation keeps the nodes in their order.

By induction on the height, every node's statistics are then those of its subtree, and a subtree of
height $h$ has at least $\phi^h - 1$ nodes, for the golden ratio $\phi$. So the height is at most
$1.4405 \log_2 (n + 2)$. The program is checked after every update, because the next one may repair
what this one broke.
"""

from sympy import Abs, And, Eq, Max, symbols

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games.algorithm3 import add_checks
from proofs_check.sums import Statement, Term

claim = Claim(section="C")

h, h_1, h_2, N, N_l, N_r = symbols("h h_1 h_2 N N_l N_r", real=True)


def balanced(left: Term, right: Term) -> Statement:
    return Abs(left - right) <= 1


@proof(claim, covers="Algorithm 3", faults={"the children's means do not count": {"share": 0}})
def pooled_statistics(share: int = 1) -> Proof:
    """A node's mean $m$ and variance $v$ give the sum and the sum of squares of its subtree.

    They are computed from its own key $e$, and the count, mean and variance of each child.
    """
    e, m, v, m_l, v_l, m_r, v_r = symbols("e m v m_l v_l m_r v_r", real=True)
    total = e + N_l * m_l + N_r * m_r
    squares = e**2 + N_l * (v_l + m_l**2) + N_r * (v_r + m_r**2)
    left, right = v_l + share * (m_l - m) ** 2, v_r + share * (m_r - m) ** 2
    pooled = [Eq(m, total / N), Eq(v, ((e - m) ** 2 + N_l * left + N_r * right) / N)]
    return prove(
        And(Eq(N * m, total), Eq(N * (v + m**2), squares)),
        given=[N_l >= 0, N_r >= 0, Eq(N, 1 + N_l + N_r), *pooled],
    )


@proof(claim, covers="Algorithm 3", faults={"the inner grandchild is the taller": {"sign": -1}})
def single_rotation(sign: int = 1) -> Proof:
    """If the outer grandchild is at least as tall as the inner, one rotation restores the balance.

    One child has the height $h$, and the other $h + 2$, with the inner subtree of height $h_1$ and
    the outer of height $h_2$. The taller child becomes the root, and hands its inner subtree to the
    old root.
    """
    taller = [Eq(1 + Max(h_1, h_2), h + 2), balanced(h_1, h_2), sign * h_1 <= sign * h_2]
    return prove(And(balanced(h, h_1), balanced(1 + Max(h, h_1), h_2)), given=taller)


@proof(claim, covers="Algorithm 3", faults={"a grandchild that is out of balance": {"most": 2}})
def double_rotation(most: int = 1) -> Proof:
    """Otherwise two rotations restore it.

    The inner grandchild has the height $h + 1$, and the outer $h$. The inner one becomes the root,
    and hands one of its subtrees, of heights $h_1$ and $h_2$, to each side.
    """
    goal = And(balanced(h, h_1), balanced(h, h_2), balanced(1 + Max(h, h_1), 1 + Max(h, h_2)))
    return prove(goal, given=[Eq(Max(h_1, h_2), h), Abs(h_1 - h_2) <= most])


@proof(claim, faults={"a ratio above the golden one": {"one": 1.01}})
def least_size(one: Term = 1) -> Proof:
    r"""If its children are large enough for their heights, so is a balanced subtree of height $h$.

    One child has the height $h - 1$, and the other at least $h - 2$. An empty tree has the height
    0, and meets the bound with equality.
    """
    phi = symbols("phi", real=True)
    children = [N_l + 1 >= phi ** (h - 1), N_r + 1 >= phi ** (h - 2), Eq(N, 1 + N_l + N_r)]
    return prove(phi**h <= N + 1, given=[phi > 1, phi**2 <= phi + one, *children])


add_checks(claim)
