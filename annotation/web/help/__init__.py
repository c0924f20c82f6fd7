"""The manual, served from the installed copy of docs/."""
