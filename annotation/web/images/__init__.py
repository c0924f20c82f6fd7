"""A benchmark's illustrations: their states, rulings on them, and uploads of new ones."""
