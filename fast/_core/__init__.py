"""Types, validation, the divergences f_k and compilation, which every other folder uses."""
