"""Show how some bytes read in each common encoding, so that a person can pick the right one."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from annotation.domain.errors import BadFile

_EAST_ASIAN = {
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "cp874": "Thai",
}
_OF_TEXT = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "mac-roman": "Western European, from a Mac",
    **_EAST_ASIAN,
}
# Windows writes the names in a zip in other code pages than it writes text.
_OF_ZIP_NAMES = {
    "cp437": "United States",
    "cp850": "Western European",
    "cp852": "Central European",
    "cp857": "Turkish",
    "cp775": "Baltic",
    "cp866": "Cyrillic",
    "cp737": "Greek",
    "cp862": "Hebrew",
    "cp720": "Arabic",
    **_EAST_ASIAN,
}
_WIDE = {"utf-16-le": "Unicode, little-endian", "utf-16-be": "Unicode, big-endian"}
_SAMPLE_BYTES = 2**16
_PREVIEW_LENGTH = 70


class Preview(NamedTuple):
    encoding: str
    label: str
    text: str


class NotText(BadFile):
    """A file's bytes are not in the encoding that was used. `field` is the setting that names another."""

    def __init__(self, name: str, cause: str, sample: bytes, *, line: int | None = None, in_zip: bool = False) -> None:
        super().__init__(name, cause, line=line)
        self.field = "zip_encoding" if in_zip else "encoding"
        self._sample = sample[:_SAMPLE_BYTES]
        self._offered = _OF_ZIP_NAMES if in_zip else _WIDE if 0 in self._sample else _OF_TEXT

    def previews(self) -> list[Preview]:
        """Return some of the file's words in each common encoding that can read them."""
        found = []
        for encoding, label in self._offered.items():
            with suppress(UnicodeDecodeError):
                # The sample may end in the middle of a character, which this kind of decoder allows.
                text = codecs.getincrementaldecoder(encoding)().decode(self._sample)
                found.append(Preview(encoding, label, _telling_words(text)))
        return found


def _telling_words(text: str) -> str:
    """Return words that each bring a new character outside ASCII, since only those differ between encodings."""
    seen: set[str] = set()
    words = []
    for word in re.findall(r'[^ \t\r\n,;"|]{1,30}', text):
        if new := {character for character in word if not character.isascii()} - seen:
            seen |= new
            words.append(word)
    shown = (" ".join(words) or " ".join(text.split()))[:_PREVIEW_LENGTH]
    return "".join(character if character.isprintable() else "\ufffd" for character in shown)
