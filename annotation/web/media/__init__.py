"""Serving clips and images to those who may have them."""
