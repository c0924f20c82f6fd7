"""The `earmark` commands, one in each module."""
