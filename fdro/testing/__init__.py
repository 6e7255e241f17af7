"""A testbed for anyone's code: `check` an implementation of an operation, or `race` a solver."""

import lazy_loader

# The names of __init__.pyi load on first use, so that the process of a user's routine starts soon.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
