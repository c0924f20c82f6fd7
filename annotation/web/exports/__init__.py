"""Exports and releases."""
