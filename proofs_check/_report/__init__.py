"""Judged claims as tables, as JSON and as a page."""
