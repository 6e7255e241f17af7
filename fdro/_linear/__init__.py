"""Robust fits of linear models: the problem, its solvers and the certificate of their answers."""
