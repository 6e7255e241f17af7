from fdro.testing._exact import exact, f, g  # noqa: F401
