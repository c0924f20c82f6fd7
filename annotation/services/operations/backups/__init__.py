"""Back an installation up, restore it into either database, and upgrade it."""
