"""Tell which Windows or CJK code page some bytes are in. Nearly all of them decode, so each reading must make sense."""

import re
import unicodedata
from contextlib import suppress

_SAMPLE_BYTES = 2**16
_LEAST_SHARE = 0.9
_LEAST_EVIDENCE = 12
# The first bytes of each double-byte code page's punctuation and everyday characters.
_EVERYDAY = {
    "gb18030": {*range(0xA1, 0xA4), *range(0xB0, 0xD8)},
    "cp932": set(range(0x81, 0x99)),
    "cp950": set(range(0xA1, 0xC7)),
    "cp949": {*range(0xA1, 0xA4), *range(0xB0, 0xC9)},
}
_SCRIPTS = {"cp1251": "CYRILLIC", "cp1253": "GREEK", "cp1255": "HEBREW", "cp1256": "ARABIC"}
_LATIN = ("cp1252", "cp1250")
_PUNCTUATION = "‘’‚“”„«»–—…•·°±×÷€£§©®™¡¿\xa0،؟"
_WORD = re.compile(f"[A-Za-z]*[^\0-\x7f{_PUNCTUATION}][^\0-@\\[-`{{-\x7f{_PUNCTUATION}]*")


def likely_code_pages(data: bytes) -> list[str]:
    """One where the bytes leave no real doubt."""
    texts = {}
    for page in (*_LATIN, *_EVERYDAY, *_SCRIPTS):
        with suppress(UnicodeDecodeError):
            texts[page] = "\n".join(line for line in data.decode(page).split("\n") if not line.isascii())[
                :_SAMPLE_BYTES
            ]
    likely = [page for page, text in texts.items() if _sense(page, text) >= _LEAST_SHARE]
    if latin := [page for page in likely if page in _LATIN]:
        # The two share most letters. Central European text shows itself by symbols inside Western words.
        return [max(latin, key=lambda page: _sense(page, texts[page]))]
    if len(likely) < 2:
        return likely
    distinct = len({character for character in texts[likely[0]] if not character.isascii()})
    if distinct < _LEAST_EVIDENCE:
        return likely
    # Hangul takes the first three fifths of everyday Chinese's codes, which no Chinese text keeps to.
    return ["cp949"] if "cp949" in likely and _sense("cp949", texts["cp949"]) == 1 else _ranked(data, likely)


def _sense(page: str, text: str) -> float:
    if page in _EVERYDAY:
        # An accented letter and the plain one after it can pass for one character, in the middle of a word.
        inside_words = len(re.findall(r"(?<=[A-Za-z])[^\0-\x7f](?![^\0-\x7f])|(?<![^\0-\x7f])[^\0-\x7f][a-z]", text))
        codes = [character.encode(page, "replace") for character in text if not character.isascii()]
        usual = sum(
            len(code) == 2 and code[0] in _EVERYDAY[page] and (code[1] > 0xA0 or page in ("cp932", "cp950"))
            for code in codes
        )
        return (usual - inside_words) / max(len(codes), 1)
    words = _WORD.findall(text)
    if not words:
        return float(page in _LATIN)
    return sum(_is_word(word, _SCRIPTS.get(page, "LATIN")) for word in words) / len(words)


def _is_word(word: str, script: str) -> bool:
    if not all(unicodedata.name(character, "").startswith(script) for character in word):
        return False
    is_cased = word[1:] == word[1:].lower() or word == word.upper()
    return is_cased and (script != "LATIN" or not re.search(r"[^\0-\x7f]{4}|^[^\0-\x7f]{2,}$", word))


def _ranked(data: bytes, pages: list[str]) -> list[str]:
    """Those that letter frequencies cannot tell apart."""
    from charset_normalizer import from_bytes

    words = b" ".join(re.findall(rb"[\x80-\xff][\x40-\xff]*", data)[:2000])
    scores = {match.encoding: match.coherence - match.chaos for match in from_bytes(words, cp_isolation=pages)}
    best = [page for page in pages if page in scores and scores[page] > max(scores.values()) - 0.1]
    return best or pages
