"""The rules by which benchmarks' authors score a model's reply."""

import re
from collections.abc import Iterable


def mmau_accepts(reply: str, key: str, options: Iterable[str]) -> bool:
    """Right when it has every word of the key, and none that only other options have."""
    said, wanted = _words(reply), _words(key)
    others = set().union(*map(_words, options)) - wanted
    return bool(said) and wanted <= said and said.isdisjoint(others)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
