"""Signing in and out, passwords, and admins' access."""
