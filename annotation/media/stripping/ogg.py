"""Strip an Ogg file's tags by emptying its comment packet in place, so every page keeps its number, size and time."""

import zlib
from typing import IO

from annotation.media.splice import CHUNK_BYTES, Splice
from annotation.media.stripping.common import Stripped, is_bare_comment

_EMPTY_COMMENTS = {b"\x01vorbis": b"\x03vorbis" + bytes(8) + b"\1", b"OpusHea": b"OpusTags" + bytes(8)}
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_LAST_PAGE = 4


def strip(file: IO[bytes]) -> Stripped:
    splice = Splice(file)
    first = splice.peek(0, 27 + 255 + 7)
    empty = _EMPTY_COMMENTS.get(first[27 + first[26] :][:7], b"") if len(first) > 27 else b""
    at = packets = 0
    is_plain, has_ended, unwritten = bool(empty), False, empty
    while (header := splice.peek(at, 27)).startswith(b"OggS") and len(header) == 27:
        lacing = splice.peek(at + 27, header[26])
        body = at + 27 + header[26]
        end = body + sum(lacing)
        if end > splice.original_size:
            has_ended = False
            break
        is_plain &= header[14:18] == first[14:18] and not has_ended
        if is_plain and packets == 1:
            segments = next((n for n, size in enumerate(lacing, 1) if size < 255), len(lacing))
            length, data = sum(lacing[:segments]), splice.peek(body, end - body)
            is_whole = unwritten == empty and length < 255 * segments
            if is_whole and is_bare_comment(data[len(empty.rstrip(b"\0\1")) : length]):
                splice.keep(at, end)
            else:
                start, unwritten = unwritten[:length], unwritten[length:]
                page = header + lacing + start.ljust(length, b"\0") + data[length:]
                splice.put(at, page[:22] + _checksum(page) + header[26:] + lacing + start)
                splice.blank(body + len(start), body + length)
                splice.keep(body + length, end)
        else:
            splice.keep(at, end)
        ended_here = len(lacing) - lacing.count(255)
        # The first packet must have a page to itself, or the comment would start on a page that is kept as it is.
        is_plain &= packets > 0 or (ended_here == 1 and lacing[-1] < 255)
        at, packets, has_ended = end, packets + ended_here, bool(header[5] & _LAST_PAGE)
    if b"OggS" in splice.peek(at + 1, CHUNK_BYTES):
        return Stripped(None)
    return Stripped(splice if is_plain else None, is_cut=not has_ended)


def _checksum(page: bytes) -> bytes:
    """Return a page's CRC. Ogg's is zlib's with the bits in the other order, and no inversion before or after."""
    crc = zlib.crc32((page[:22] + bytes(4) + page[26:]).translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return crc.to_bytes(4).translate(_MIRRORED)
