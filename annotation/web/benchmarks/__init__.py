"""A benchmark's overview."""
