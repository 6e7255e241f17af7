"""The solver "auto": an augmented Lagrangian method with semismooth Newton steps."""
