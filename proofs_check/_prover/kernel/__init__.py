"""The code that alone can make a theorem. Read it in this order.

language      what a statement is, and what it means
substitution  writing out definitions and putting in values, with no simplification
solver        the question that Z3 is asked
normal_form   from a statement to polynomials, with every term shown to be defined
rules         the rules of inference

SymPy decides the sign of a number such as log(1 + 1e-20) in floating point, and simplifies on the
strength of it. So the kernel treats a SymPy term as a bare tree, and lets SymPy compute only with
rational functions of fresh symbols.
"""
