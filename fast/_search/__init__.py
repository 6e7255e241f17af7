"""The tuned O(n) searches. Start at `path.py`."""
