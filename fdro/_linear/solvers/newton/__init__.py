"""The solver "auto": the proximal method of multipliers, with Newton steps."""
