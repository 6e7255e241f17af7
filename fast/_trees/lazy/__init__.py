"""The lazy engine: mirror steps on one coordinate in O(log n). See docs/lazy-engine.md."""
