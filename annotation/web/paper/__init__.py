"""Downloading the tables and methods text for a paper."""
