"""Counterexamples to what the appendix prints."""
