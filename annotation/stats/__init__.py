"""Agreement, intervals and the other statistics, with no Django."""
