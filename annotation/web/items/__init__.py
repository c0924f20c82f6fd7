"""Browsing, viewing and editing items."""
