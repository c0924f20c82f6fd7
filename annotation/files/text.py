"""Turn a file's bytes into text: UTF-8, or what its byte-order mark says, or the encoding that the user names."""

import codecs
import json
from dataclasses import dataclass
from pathlib import Path

from annotation.domain.errors import BadFile, Refusal
from annotation.files.encodings import NotText
from annotation.files.limits import MAX_DATA_BYTES, TOO_LARGE

# Python lists these among its encodings, but no file is saved in them.
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape")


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
