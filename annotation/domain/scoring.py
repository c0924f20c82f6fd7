"""The rules by which benchmarks' authors score a model's reply."""

import re
from collections.abc import Iterable
from functools import lru_cache


def mmau_accepts(reply: str, key: str, options: Iterable[str]) -> bool:
    """Tell whether a reply has every word of the key, and no word that only other options have."""
    said, wanted = _words(reply), _words(key)
    return bool(said) and wanted <= said and all((said - wanted).isdisjoint(_words(each)) for each in options)


@lru_cache(maxsize=256)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.lower()))
