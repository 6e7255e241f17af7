"""The notation of Lemma 1, for the player who moves x."""

from proofs_check.notation import comparator, drawn, mass, p_t
from proofs_check.sums import (
    COORDINATE,
    ENTRY,
    PATH,
    ROUND,
    T,
    define,
    mean,
    sum_i,
    sum_j,
    sum_t,
    symbol,
    variable,
)

a_x = symbol("a_x", "The step size of $x$.")
radius = symbol("R_x", "The radius of the ball in which $x$ lies.")

x_t = variable("x", ENTRY, ROUND, PATH, known=True, meaning="The point at the start of round $t$.")
x_next, x_first = x_t.in_round(ROUND + 1), x_t.in_round(1)
v = variable("v", ENTRY, meaning="Any fixed point of the domain of $x$.")
subgradient = variable(
    "g", COORDINATE, ENTRY, ROUND, PATH, known=True, meaning="A subgradient of loss $i$ at $x_t$."
)
loss_at_v = variable("lv", COORDINATE, tex=r"\ell^v", meaning="The losses at $v$.")
loss_at_mean = variable(
    "lbar", COORDINATE, PATH, tex=r"\bar\ell", meaning="The losses at the average of the $x_t$."
)
nu = variable("nu", ROUND, PATH, meaning="The multiplier of the ball in which $x$ lies.")
normaliser = variable("z", ROUND, PATH, meaning="What makes the entries of the new $x$ sum to 1.")
largest = variable("M", ROUND, PATH, meaning="A bound on the size of each entry of $G_t$.")

DIRECTION = define(
    "G_tj",
    body=mass * sum_i(drawn * subgradient),
    tex="G_{t,j}",
    meaning="The direction of the step of $x$: $S_t$ times the drawn subgradient.",
)()
SLOPE = define(
    "s_ti",
    body=sum_j(subgradient * (x_t - v)),
    tex="s_{t,i}",
    meaning="How far the tangent of loss $i$ at $x_t$ falls on the way to $v$.",
)()
GAP = define(
    "Gap",
    body=mean(sum_i(T * comparator * loss_at_mean - sum_t(p_t) * loss_at_v)),
    tex=r"\mathrm{Gap}",
    meaning="$T$ times the expected gap of the averages of $x_t$ and $p_t$, against $u$ and $v$.",
)()
