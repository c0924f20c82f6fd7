"""Deleting a benchmark or a study."""
