"""Speed and growth, measured on the real server. docs/performance.md has the method."""
