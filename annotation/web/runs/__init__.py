"""Models' runs, the leaderboard, and suspect keys."""
