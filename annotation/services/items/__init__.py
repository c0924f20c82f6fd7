"""Find, read, edit and rule on items, and announce their changes to the packages above."""
