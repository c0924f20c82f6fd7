"""Everything that Earmark does, for pages, API and commands alike. pyproject.toml lists the packages' rows."""
