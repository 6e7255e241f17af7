"""One file for each claim. A file whose name starts with an underscore is not a claim."""
