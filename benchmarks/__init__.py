"""Speed and growth, measured on the real server. docs/reference/performance.md has the method."""
