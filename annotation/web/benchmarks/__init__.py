"""A benchmark's overview, and its list of studies."""
