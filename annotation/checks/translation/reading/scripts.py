"""Which script a letter is in, which a language is written in, and how long a text is in any script."""

import re
import unicodedata
from functools import lru_cache

LATIN, HAN, KANA, HANGUL = "LATIN", "CJK", "KANA", "HANGUL"
WITHOUT_SPACES = frozenset({HAN, KANA, "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"})
LATIN_LETTER = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
LATIN_WORD = re.compile(f"[{LATIN_LETTER}]+(?:['’][{LATIN_LETTER}]+)*")

# A script goes by the first word of its letters' Unicode names. These differ from that of its English name.
_BY_CODE = {
    "Hans": {HAN},
    "Hant": {HAN, "BOPOMOFO"},
    "Hani": {HAN},
    "Jpan": {HAN, KANA},
    "Hira": {KANA},
    "Kana": {KANA},
    "Kore": {HANGUL, HAN},
    "Aran": {"ARABIC"},
    "Beng": {"BENGALI"},
    "Orya": {"ORIYA"},
    "Cans": {"CANADIAN"},
    "Mtei": {"MEETEI"},
}
# About how many Latin letters one character says.
_WEIGHTS = {HAN: 3.0, KANA: 1.5, HANGUL: 2.3, "ETHIOPIC": 1.7, "ARABIC": 1.2, "HEBREW": 1.3}


@lru_cache(maxsize=16384)
def script_of(character: str) -> str:
    """Return the script of a letter, or an empty string for digits, punctuation, symbols and marks."""
    if unicodedata.category(character) not in ("Lu", "Ll", "Lt", "Lo"):
        return ""
    name = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").partition(" ")[0]
    return {"HIRAGANA": KANA, "KATAKANA": KANA, "IDEOGRAPHIC": HAN}.get(name, name)


@lru_cache(maxsize=1024)
def scripts_in(text: str) -> frozenset[str]:
    return frozenset(map(script_of, set(text))) - {""}


@lru_cache(maxsize=256)
def script_code(language: str) -> str:
    """Return the ISO 15924 code that a language tag names or implies, or "" if CLDR does not know the language."""
    from babel.core import get_global

    base, *rest = language.split("-")
    if named := next((part for part in rest if len(part) == 4 and part.isalpha()), ""):
        return named
    likely = get_global("likely_subtags")
    alias = get_global("language_aliases").get(base, base)
    for tag in ("_".join([base, *rest[:1]]), base, alias):
        if tag in likely and base != "und":
            return str(likely[tag].split("_")[1])
    return ""


@lru_cache(maxsize=256)
def scripts_of_language(language: str) -> frozenset[str]:
    from babel import Locale

    code = script_code(language)
    if code in _BY_CODE:
        return frozenset(_BY_CODE[code])
    return frozenset(Locale("en").scripts.get(code, "").replace("’", "").upper().split()[:1])


@lru_cache(maxsize=1024)
def reading_length(text: str) -> float:
    """Return a text's length in Latin letters, roughly, so that different scripts can be compared."""
    text = " ".join(text.split())
    return len(text) if text.isascii() else sum(_WEIGHTS.get(script_of(character), 1.0) for character in text)
