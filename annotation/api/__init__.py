"""The JSON API, which docs/reference/api.md describes."""
