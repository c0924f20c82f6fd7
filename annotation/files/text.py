"""A file's text, whatever it was saved as."""

import json
from dataclasses import dataclass
from pathlib import Path

from annotation.domain.errors import BadFile, Refusal
from annotation.files.code_pages import likely_code_pages

MAX_DATA_BYTES = 256 * 2**20
TOO_LARGE = f"it holds over {MAX_DATA_BYTES // 2**20} MB besides its media. Split it into several benchmarks."


@dataclass(frozen=True)
class Decoded:
    text: str
    """Without its byte-order mark."""
    has_mark: bool = False
    code_page: str = ""
    """Where the file is not Unicode and nobody said what it is."""


def read_text(path: Path) -> str:
    return decode_file(path).text


def clean_encoding(name: str) -> str:
    try:
        "a".encode(name.strip() or "utf-8")
    except (LookupError, ValueError) as error:
        message = f"There is no encoding {name!r}. Use a name such as utf-8, cp1252, gb18030 or shift_jis."
        raise Refusal(message, field="encoding") from error
    return name.strip()


def decode_file(path: Path, encoding: str = "") -> Decoded:
    try:
        if path.stat().st_size > MAX_DATA_BYTES:
            raise BadFile(path.name, TOO_LARGE)
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(str(path), f"it cannot be read ({error.strerror}). Check the path.") from error
    detected = json.detect_encoding(data)
    has_mark = detected in ("utf-8-sig", "utf-16", "utf-32")
    try:
        return Decoded(data.decode(detected if has_mark else encoding or detected).lstrip("\ufeff"), has_mark)
    except UnicodeDecodeError as error:
        is_open = detected == "utf-8" and not encoding and not _is_mostly_utf8(data)
        pages = likely_code_pages(data) if is_open else []
        if len(pages) == 1:
            return Decoded(data.decode(pages[0]), code_page=pages[0])
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        doubt = f" It could be {' or '.join(pages)}." if pages else ""
        raise BadFile(
            path.name,
            f"the byte 0x{error.object[error.start]:02X} is not {(encoding or detected).upper()} text.{doubt} "
            "Save the file as UTF-8, or name its encoding (--encoding).",
            line=line,
        ) from error


def _is_mostly_utf8(data: bytes) -> bool:
    """Then it is damaged or mixed, and a code page would garble the sound part."""
    text = data.decode(errors="replace")
    bad = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - bad >= bad
