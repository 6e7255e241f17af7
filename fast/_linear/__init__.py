"""Robust fits of linear models. Private: users go through `fdro`."""
