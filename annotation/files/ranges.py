"""HTTP byte ranges (RFC 9110, section 14)."""

import re

_ONE_RANGE = re.compile(r"bytes=([0-9]{0,30})-([0-9]{0,30})", re.IGNORECASE)


def requested_range(header: str, size: int, piece: int | None = None) -> range | None:
    """Return the bytes that a Range header asks for: empty if it cannot be satisfied, None if it is to be ignored.

    A range that names no end gets at most `piece` bytes.
    """
    match = _ONE_RANGE.fullmatch(header.strip())
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if not last:
        return range(int(first), size)[:piece]
    return range(int(first), min(int(last) + 1, size)) if int(first) <= int(last) else None
