"""Rules for users' text."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache
from itertools import chain, count

from annotation.domain.errors import Refusal, Unconfirmed

MAX_NAME_LENGTH = 80
ITEM_IN_A_LANGUAGE = "item-language pair"
"""What to call the things that are counted where one item is asked in several languages."""

# PostgreSQL cannot store NUL, and UTF-8 cannot encode half a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# In music, case carries meaning: CM7 is not Cm7, and IV is not iv.
_CHORD = re.compile(r"(\b(?:[A-G][#b♯♭]?[Mm]\d*|I{1,3}|IV|VI{0,2}|i{1,3}|iv|vi{0,2})\b)")


def gettext_noop(text: str) -> str:
    """Mark a text that annotators read, for the message catalogues. Their page translates it."""
    return text


def unstorable(text: str) -> str | None:
    """Name the first character that cannot be stored, if there is one."""
    found = _UNSTORABLE.search(text)
    if found is None:
        return None
    return "a NUL character" if found.group() == "\0" else "half of a surrogate pair"


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def require_storable(text: str, what: str, field: str | None = None) -> str:
    if character := unstorable(text):
        raise Refusal(f"{what} contains {character}. Remove it.", field=field)
    return text


def clean_long_text(text: str, what: str, field: str, most: int) -> str:
    """Return a typed text with Unix line ends and no outer spaces. Refuse one of more than `most` characters."""
    text = require_storable(text, what, field).replace("\r\n", "\n").strip()
    if len(text) > most:
        raise Refusal(f"{what} can have at most {most:,} characters.", field=field)
    return text


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


@lru_cache(maxsize=1024)
def comparable(text: str) -> str:
    """Return the text without the differences that a reader would not count: spacing, and case outside chords."""
    pieces = _CHORD.split(tidy(text))
    return "".join(piece if index % 2 else piece.casefold() for index, piece in enumerate(pieces))


def searchable(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def clean_name(name: str, what: str, *, in_urls: bool = False) -> str:
    name = tidy(require_storable(name, f"The {what}'s name", "name"))
    if not name:
        raise Refusal(f"Give the {what} a name.", field="name")
    if len(name) > MAX_NAME_LENGTH:
        raise Refusal(f"A {what}'s name can have at most {MAX_NAME_LENGTH} characters.", field="name")
    if in_urls and (set(name) & {"/", "\\"} or not name.strip(".")):
        raise Refusal(f"A {what}'s name is part of its address, so it cannot have a slash or be dots.", field="name")
    return name


def unused_name(name: str, taken: Container[str]) -> str:
    return next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if each not in taken)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@lru_cache(maxsize=256)
def letter(position: int) -> str:
    """Return the label of the option at a position counted from 0."""
    return chr(ord("A") + position) if position < 26 else str(position + 1)


def require_confirmed(warning: str, name: str, typed_name: str) -> None:
    """Refuse unless the name was typed. An empty warning means that nothing needs confirming."""
    if warning and tidy(typed_name) != name:
        raise Unconfirmed(warning, name)
