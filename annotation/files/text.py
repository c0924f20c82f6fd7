"""Turn a file's bytes into text: UTF-8, or what its byte-order mark says, or the encoding that the user names."""

import codecs
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from annotation.domain.errors import BadFile, Refusal
from annotation.files.limits import MAX_DATA_BYTES, TOO_LARGE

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
# Python lists these among its encodings, but no file is saved in them.
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")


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
        """Return some of the file's words in each common encoding that can read them, so that a person can pick one."""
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


@dataclass(frozen=True)
class DecodedText:
    text: str
    """The text without its byte-order mark."""
    has_mark: bool = False


def clean_encoding(name: str, field: str = "encoding") -> str:
    """Return the name of an encoding without stray spaces, or refuse it. An empty name means UTF-8."""
    try:
        "a".encode(name.strip() or "utf-8")
        if codecs.lookup(name.strip() or "utf-8").name in _NOT_FOR_FILES:
            raise LookupError(name)
    except (LookupError, ValueError) as error:
        message = f"There is no encoding {name[:40]!r}. Use a name such as utf-8, cp1252, gb18030 or shift_jis."
        raise Refusal(message, field=field) from error
    return name.strip()


def read_text(path: Path, encoding: str = "") -> str:
    return decode_file(path, encoding).text


def decode_file(path: Path, encoding: str = "") -> DecodedText:
    """Read a text file. Raise NotText if its bytes are not in the encoding."""
    try:
        if path.stat().st_size > MAX_DATA_BYTES:
            raise BadFile(path.name, TOO_LARGE)
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(str(path), f"it cannot be read ({error.strerror}). Check the path.") from error
    marked = json.detect_encoding(data)
    has_mark = marked in ("utf-8-sig", "utf-16", "utf-32")
    chosen = marked if has_mark else clean_encoding(encoding) or "utf-8"
    try:
        text = data.decode(chosen)
        if "\0" in text[:2]:
            # Without its mark, UTF-16 passes for UTF-8 with a NUL beside every letter.
            raise UnicodeDecodeError(chosen, data, data.index(0), 2, "NUL")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(chosen, "replace").count("\n") + 1
        cause = f"the byte 0x{error.object[error.start]:02X} is not {chosen.removesuffix('-sig').upper()} text."
        if has_mark:
            raise BadFile(path.name, f"{cause} The file is damaged here. Type this line again.", line=line) from error
        start = data.rfind(b"\n", 0, error.start) + 1
        remedy = (
            "Save the file as UTF-8, or name its encoding (--encoding). That depends on its language: "
            "for example cp1252 for French, cp1250 for Czech or gb18030 for Chinese."
        )
        raise NotText(path.name, f"{cause} {remedy}", data[start - start % 4 :], line=line) from error
    return DecodedText(text.lstrip("\ufeff"), has_mark)
