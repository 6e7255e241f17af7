from fdro.testing._strategies import *  # noqa: F403
