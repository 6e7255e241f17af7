"""The regret of a bandit player: exactly, against the worst losses, and by simulation."""
