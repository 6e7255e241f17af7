"""Each solver takes a `Problem` and returns a `Solution`."""
