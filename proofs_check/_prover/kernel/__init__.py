"""All of our code that a proof has to trust. Read it in this order.

language      what a statement is, and what it means
solver        the question that Z3 is asked
normal_form   from a statement to polynomials, with every term shown to be defined
rules         the rules of inference, which alone can make a `Theorem`
"""
