"""The pages, with a folder for each feature."""
