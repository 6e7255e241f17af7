"""The solver "auto": an augmented Lagrangian method with semismooth Newton steps.

1. `smoothing.py` writes the objective as a maximum over the weights p and each row's slope theta,
   and subtracts nu times the distance of p, and mu times that of theta, from a centre. This Moreau
   envelope is differentiable, and in a ball its maximising p is one `mirror_step`.
2. `step.py` takes Newton steps on it, and `systems.py` chooses how to divide by its Hessian. With
   `max_norm`, each step solves a trust-region subproblem.
3. When the Newton decrement falls below the error due to smoothing, `multipliers.py` moves the
   centre to the present p and theta. It lowers mu and nu if that took few steps, and raises them
   when steps stay short.
4. If a hinge fit separates the classes with a tiny objective, `hard_margin.py` takes over.

The distance of p is the Bregman divergence of f_k in a ball or with a temperature, and Euclidean
for a share or an infinite radius. For k <= 0 and k > 2, f_k is nearly flat at very large or very
small weights, and smooths nothing there. Once such weights appear, every set takes the Euclidean
distance.
"""
