"""The lazy engines: mirror steps on one coordinate in O(log n). See docs/lazy-engine.md."""
