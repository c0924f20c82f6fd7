"""Importing a benchmark, a new version of it, or more media."""
