"""How much one data file may hold. A compressed file is measured by what it unpacks to, before it is unpacked."""

import sys

from annotation.domain.errors import BadFile

MAX_DATA_BYTES = 256 * 2**20
MAX_ROWS = 2_000_000
MAX_ITEMS = 500_000
"""The limit on a benchmark's rows, each of which takes more memory than a rating or an output."""
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_TEXT_LENGTH = 10_000_000
MAX_FOLDER_BYTES = 2**30
MAX_UNPACKED_BYTES = 100 * 2**30
# Silence compresses enormously, so the ratio counts only once the result is large.
MAX_EXPANSION, EXPANSION_FLOOR = 200, 2**30

_SPLIT = "Split it into several files."
TOO_LARGE = f"it holds over {MAX_DATA_BYTES // 2**20} MB besides its media. {_SPLIT}"
TOO_LONG = f"a text here has over {MAX_TEXT_LENGTH:,} characters. Shorten it, or remove its column."


def require_within_limits(name: str, *, rows: int = 0, cells: int = 0, size: int = 0, max_rows: int = MAX_ROWS) -> None:
    """Refuse a file with too many rows, too many cells (a list's members count too), or too many bytes of text."""
    if rows > max_rows:
        raise BadFile(name, f"it has over {max_rows:,} rows. {_SPLIT}")
    if cells > MAX_CELLS:
        raise BadFile(name, f"it has over {MAX_CELLS:,} cells. Remove the columns that you do not need, or split it.")
    if size > MAX_DATA_BYTES:
        raise BadFile(name, TOO_LARGE)


def require_modest_folder(name: str, *, rows: int, size: int) -> None:
    """Refuse a folder or zip whose data files are too much together, though each is within its limits."""
    if rows > MAX_ROWS or size > MAX_FOLDER_BYTES:
        limit = f"{MAX_ROWS:,} rows" if rows > MAX_ROWS else f"{MAX_FOLDER_BYTES // 2**30} GB of text"
        raise BadFile(name, f"its data files hold over {limit} together. Give only the files that you need.")


def unpacks_to_too_much(packed: int, unpacked: int) -> bool:
    return unpacked > min(MAX_UNPACKED_BYTES, max(EXPANSION_FLOOR, MAX_EXPANSION * packed))


def has_too_long_text(value: object) -> bool:
    """Say whether a value is, or holds, a text past the limit. A data: URI is media, not text."""
    pending = [value]
    while pending:
        match pending.pop():
            case str(text) if len(text) > MAX_TEXT_LENGTH and not text.startswith("data:"):
                return True
            case list(members):
                pending += members
            case dict(members):
                pending += [*members, *members.values()]
    return False


def require_few_values(json_text: str, name: str) -> None:
    """Refuse JSON with too many values without parsing it. Each value follows a comma or opens a list or object."""
    require_within_limits(name, cells=sum(map(json_text.count, ",[{")))


def json_fault(error: Exception) -> str:
    """Return what the JSON parser said, but with a remedy for users where Python gives one for programmers."""
    if "set_int_max_str_digits" in str(error):
        return f"a number has over {sys.get_int_max_str_digits():,} digits. Put it in quotes, so that it is text."
    return str(error)
