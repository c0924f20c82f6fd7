"""Translations: their states, uploads, worklists and glossaries."""
