"""Decode, measure and convert clips and images."""
