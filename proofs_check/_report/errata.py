"""What must be said beside the errata, in fairness to the authors. docs/errata.md says it too."""
# ruff: noqa: RUF001

CAVEATS = {
    "e1": "E1 depends on our reconstruction of Algorithm 1, which the appendix does not print.",
    "e2": "E2 may be only a subscript + that was lost in the scan.",
    "e3": "E3's display is true where it is printed, and fails only where the proof reuses it.",
}

# (place, what the scan has, what it should have). Any of them may be a fault of the scan.
SLIPS = (
    ("A.2, the optimality condition", "∇ψ(p)", "∇ψ(p_(t+1))"),
    ("A.3, the conjugate", "Infinite for negative s when k < 1", "Infinite for positive s"),
    ("A.5, the bound on one step", "No a²", "A factor a²"),
    ("A.7, the constant C", "The larger of max{t: f_k(t) ≤ t} and 2", "We read the 2 as ρ / n"),
    ("After (17)", "w = ∇ψ(p) + a ℓ̂", "w = ∇ψ*(∇ψ(p) + a ℓ̂)"),
    ("B.1 to B.3, the dual function", "Min over λ and max over p", "Max over λ and min over p"),
    ("B.1", "The concave dual function is minimised", "Maximised"),
    ("B.1", "Its derivative is nondecreasing", "Nonincreasing"),
    ("B.1, λ(η)", "No condition on ρ", "k (k − 1) ρ + n > 0; otherwise λ = 0"),
    ("Algorithm 4, line 5", "No 1/2 on the sum of squares", "The 1/2 of (19)"),
    ("Before Algorithm 5", "λ = 1 / (1 − α)", "λ = α / (1 − α)"),
    ("Algorithm 5, line 2", "The weight tested before shrinking", "After it"),
)
