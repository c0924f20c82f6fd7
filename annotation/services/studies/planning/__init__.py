"""Make a study, choose its units, and see what it still needs."""
