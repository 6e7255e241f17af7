"""The notation that only some of the claims, and their games, share."""
