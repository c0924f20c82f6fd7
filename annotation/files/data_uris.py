"""Media written as `data:` values. A stored record holds the file's hash in place of its base 64, and stays small."""

import base64
import binascii
import mimetypes
import re
from collections.abc import Callable, Mapping
from typing import Any

# Only a whole cell is media. pandas writes each slash in JSON as \/, and some encoders break their lines.
_DATA_URI = re.compile(
    r"""(?<![^\s"',;|])(data:[\w.+\\/;= -]{0,100};)base64,((?:[A-Za-z0-9+/=]++|\\[/n])++)(?=["'\\\t,;|\r\n]|\Z)"""
)
_STAND_IN = re.compile(r"(data:[\w.+\\/;= -]{0,100};)sha256,([0-9a-f]{24,64})((?:\.\w+)?)")


def with_stand_ins(record: str, keep: Callable[[bytes], Mapping[str, Any]]) -> str:
    """Store each file in a record's text with `keep`, and put a stand-in in its place. Bad base 64 stays as it is."""

    def stand_in(found: re.Match[str]) -> str:
        text = found[2].replace("\\/", "/").replace("\\n", "").rstrip("=")
        try:
            file = keep(base64.b64decode(text + "=" * (-len(text) % 4), validate=True))
        except binascii.Error:
            return found[0]
        return f"{found[1]}sha256,{file['sha256']}{file['embedded']}"

    return _DATA_URI.sub(stand_in, record)


def with_data_uris(record: str, fetch: Callable[[str], bytes]) -> str:
    """Put the files back into a record's text."""

    def data_uri(found: re.Match[str]) -> str:
        text = base64.b64encode(fetch(found[2])).decode()
        return found[1] + "base64," + (text.replace("/", "\\/") if "\\/" in found[1] else text)

    return _STAND_IN.sub(data_uri, record) if ";sha256," in record else record


def stood_in_for(record: str) -> set[str]:
    """Return the hashes of the files that have a stand-in in a record's text."""
    return {found[2] for found in _STAND_IN.finditer(record)} if ";sha256," in record else set()


def file_behind(cell: str) -> dict[str, str] | None:
    """Return the hash and the suffix of the file for which a cell stands in, if it is a stand-in."""
    found = _STAND_IN.fullmatch(cell.strip())
    return {"sha256": found[2], "embedded": found[3]} if found else None


def stand_in_for(sha256: str, suffix: str) -> str:
    return f"data:{mimetypes.guess_type('file' + suffix)[0] or 'application/octet-stream'};sha256,{sha256}{suffix}"
