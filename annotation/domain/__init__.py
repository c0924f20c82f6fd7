"""Items, edits, findings and scoring as plain values and functions, with no Django."""
