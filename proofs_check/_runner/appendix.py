"""The displayed formulas of the paper's appendix, under the keys by which a step covers them."""

# Section -> key -> what the display says.
DISPLAYS = {
    "A.1": {
        "(12)": "Convexity bounds the gap by a sum over the rounds",
        "A.1 unbiased": "The loss estimate and the subgradient are unbiased",
        "A.1 mirror descent": "The regret of mirror descent in x",
    },
    "A.2": {
        "(13)": "The three-point identity",
        "A.2 optimality": "The projection's optimality condition, and Pythagoras' inequality",
        "A.2 telescoping": "The sum over the rounds telescopes",
    },
    "A.3": {
        "A.3 conjugate": "The conjugate of the mirror map",
        "A.3 Taylor": "The conjugate's Bregman divergence, by Taylor's theorem",
        "Lemma 3": "That divergence is at most quadratic",
        "A.3 exponent": "The range of the conjugate exponent k*",
        "(14)": "The cost of one step",
        "(15)": "Shifting the losses by 1 leaves the regret as it is",
        "(16)": "Lemma 2 for the shifted losses",
    },
    "A.4": {
        "A.4 constraint": "For k < 0 the constraint bounds each weight",
        "A.4 regret": "The regret for k < 0",
        "A.4 Hoelder": "Hoelder's inequality, for 0 < k < 1",
    },
    "A.5": {"A.5 cost": "The cost of one step at k = 1", "A.5 regret": "The regret at k = 1"},
    "A.6": {"A.6 cost": "The cost of one step at k = 0", "A.6 regret": "The regret at k = 0"},
    "A.7": {
        "A.7 first bound": "The regret on the relaxed set, in terms of the weights",
        "A.7 mass": "The sum of the weights is at most 2 C",
        "A.7 regret": "The regret on the relaxed set",
    },
    "B": {"(17)": "The update is a Bregman projection"},
    "B.1": {
        "B.1 Lagrangian": "The Lagrangian for k < 1",
        "B.1 stationarity": "Its first-order condition",
        "B.1 lambda": "The multiplier λ(η)",
        "B.1 dual": "The dual function L(η)",
        "B.1 dual slope": "Its derivative",
        "B.1 lambda slope": "The derivative of λ(η)",
    },
    "B.2": {
        "B.2 Lagrangian": "The Lagrangian at k = 1",
        "B.2 dual": "The dual function L(λ)",
        "B.2 dual slope": "Its derivative",
    },
    "B.3": {
        "B.3 Lagrangian": "The Lagrangian at k = 0",
        "B.3 lambda": "The multiplier λ(η)",
        "B.3 dual": "The dual function L(η)",
        "B.3 dual slope": "Its derivative",
        "B.3 lambda slope": "The derivative of λ(η)",
    },
    "B.4": {
        "B.4 dual slope": "The dual function's derivative for k > 1",
        "B.4 support": "The set I(λ) of weights above the floor",
        "(18)": "That derivative at k = 2",
        "(19)": "The same, in terms of \N{GREEK SMALL LETTER ALPHA}",
    },
    "C": {
        "Algorithm 2": "Draw an index",
        "Algorithm 3": "Change one weight",
        "Algorithm 4": "Find the projection's \N{GREEK SMALL LETTER ALPHA}",
        "Algorithm 5": "Apply the floor",
    },
}
KEYS = frozenset(key for section in DISPLAYS.values() for key in section)
