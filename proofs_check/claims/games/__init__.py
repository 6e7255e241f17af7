"""The games and the numbers on which the claims are tested. No proof depends on them."""
