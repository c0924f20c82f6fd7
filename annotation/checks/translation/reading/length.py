from functools import lru_cache

from annotation.checks.translation.reading.scripts import HAN, HANGUL, KANA, script_of

# About how many Latin letters one character says.
_WEIGHTS = {HAN: 3.0, KANA: 1.5, HANGUL: 2.3, "ETHIOPIC": 1.7, "ARABIC": 1.2, "HEBREW": 1.3}


@lru_cache(maxsize=1024)
def reading_length(text: str) -> float:
    """Return a text's length in Latin letters, roughly, so that different scripts can be compared."""
    text = " ".join(text.split())
    return len(text) if text.isascii() else sum(_WEIGHTS.get(script_of(character), 1.0) for character in text)
