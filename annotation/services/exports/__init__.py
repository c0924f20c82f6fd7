"""Releases, and the way from a benchmark or a release to a bundle of files."""
