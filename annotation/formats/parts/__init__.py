"""The ways in which tables write the parts of an item. Each module reads one of them, and writes an edit back."""
