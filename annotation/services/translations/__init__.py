"""Translations: bringing them in, checking them, and ruling on them."""
