"""A benchmark's people: inviting, excluding, reinstating and erasing them."""
