"""The solver "bandit": a tuned variant of Algorithm 1, compiled. No checked theorem covers it.

docs/solvers.md lists how it differs from the paper. Its answer is vouched for by a proved gap.
"""
