"""The page on which an annotator answers."""
