import json
from pathlib import Path

from annotation.domain.errors import BadFile

MAX_DATA_BYTES = 256 * 2**20


def read_text(path: Path) -> str:
    """A data file's text, from UTF-8, UTF-16 or UTF-32, without its byte-order mark."""
    try:
        if path.stat().st_size > MAX_DATA_BYTES:
            raise BadFile(path.name, f"it is over {MAX_DATA_BYTES // 2**20} MB. Split it into several benchmarks.")
        data = path.read_bytes()
    except OSError as error:
        raise BadFile(str(path), f"it cannot be read ({error.strerror}). Check the path.") from error
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        raise BadFile(
            path.name,
            f"the byte 0x{error.object[error.start]:02X} is not {error.encoding.upper()} text. "
            "Earmark reads JSON and JSON Lines; save the file as UTF-8.",
            line=line,
        ) from error
