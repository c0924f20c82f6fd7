"""The open disputes, and an adjudicator's decision on each."""
