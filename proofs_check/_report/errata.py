"""What is said of the appendix beside the errata, which are in `claims/errata`.

`python -m proofs_check._report.errata > docs/errata.md` writes the manual's page from them all.
"""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from proofs_check._runner.catalogue import claim_ids, load


class Slip(NamedTuple):
    """A small fault, which may be the scan's."""

    place: str
    has: str
    should_have: str


SLIPS = (
    Slip("A.2, the optimality condition", r"$\nabla\psi(p)$", r"$\nabla\psi(p_{t+1})$"),
    Slip("A.3, the conjugate", "Infinite for $s < 0$ when $k < 1$", "Infinite for $s > 0$"),
    Slip("A.5, the bound on one step", "No $a^2$", "A factor $a^2$"),
    Slip(
        "A.7, the constant $C$",
        r"The larger of $\max \{t : f_k(t) \leq t\}$ and 2",
        r"We read the 2 as $\rho / n$",
    ),
    Slip(
        "After (17)",
        r"$w = \nabla\psi(p) + a \hat\ell$",
        r"$w = \nabla\psi^*(\nabla\psi(p) + a \hat\ell)$",
    ),
    Slip("B.1 to B.3, the dual function", r"$\min_\lambda \max_p$", r"$\max_\lambda \min_p$"),
    Slip("B.1", "The concave dual function is minimised", "Maximised"),
    Slip("B.1", "Its derivative is nondecreasing", "Nonincreasing"),
    Slip(
        r"B.1, $\lambda(\eta)$",
        r"No condition on $\rho$",
        r"$k (k - 1) \rho + n > 0$. A larger ball holds the whole simplex, and $\lambda = 0$",
    ),
    Slip("Algorithm 4, line 5", "No $1/2$ on the sum of squares", "The $1/2$ of (19)"),
    Slip(
        "Before Algorithm 5", r"$\lambda = 1 / (1 - \alpha)$", r"$\lambda = \alpha / (1 - \alpha)$"
    ),
    Slip(
        "Algorithm 5, line 2",
        "The weight is tested before the shrinking",
        r"After it. This changes the answer: $w = (0.2, 0.5)$ with $\delta = 0.5$ and "
        r"$\rho = 0.02$ projects to $(0.4, 0.5)$, not to the floor 0.25",
    ),
)

# Where each part of what is checked comes from.
SOURCES = {
    "The steps of the proofs, the derivation of Lemma 3, expressions (12) to (19), and "
    "Algorithms 2 to 5": "Printed in the appendix",
    r"Algorithm 1 and its loss estimate $\hat\ell$, on which E1 and E3 depend": (
        "Reconstructed from the proofs"
    ),
    "The statements of Lemmas 1 and 2, Theorems 1 to 4 and Corollary 1": (
        "Reconstructed from the proofs"
    ),
    r"$L'(\eta)$ in B.1 and B.3, the last term of $L'(\lambda)$ in B.2, and $g'(\lambda)$ for "
    "general $k$ in B.4": "Illegible in the scan, so derived",
    "The repairs, the sharpened Theorem 4 and Corollary 1, and the factor $S$ in Lemma 1": (
        "Not in the appendix"
    ),
}


def templates(autoescape: bool) -> Environment:
    return Environment(
        loader=PackageLoader("proofs_check._report"),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def manual_page() -> str:
    errata = [entry for entry in map(load, claim_ids()) if entry.folder == "errata"]
    page = templates(autoescape=False).get_template("errata.md")
    return page.render(errata=errata, slips=SLIPS, sources=SOURCES, load=load)


if __name__ == "__main__":
    print(manual_page().strip())
