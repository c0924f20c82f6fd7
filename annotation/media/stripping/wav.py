import struct
from typing import IO

from annotation.media.splice import Splice
from annotation.media.stripping.common import Stripped, end_before_tags

_MAX_CHUNKS = 1000
# By format code, the longest "fmt " chunk: integers, floats, A-law, mu-law, and the extensible form.
_FORMAT_BYTES = {1: 18, 3: 18, 6: 18, 7: 18, 0xFFFE: 40}


def strip(file: IO[bytes]) -> Stripped:
    splice = Splice(file)
    magic = splice.peek(0, 4)
    chunks: dict[bytes, bytes] = {}
    at, long_size = 12, None
    for _ in range(_MAX_CHUNKS):
        header = splice.peek(at, 8)
        name, size = header[:4], int.from_bytes(header[4:], "big" if magic == b"RIFX" else "little")
        if len(header) < 8 or name == b"data":
            break
        if name == b"fmt ":
            chunks.setdefault(name, _format(splice.peek(at + 8, min(size, 2**16))))
        elif name == b"ds64":
            long_size = int.from_bytes(splice.peek(at + 16, 8), "little")
        elif (name, size) == (b"fact", 4) or (
            name == b"JUNK" and size < 2**16 and splice.is_blank(at + 8, at + 8 + size)
        ):
            chunks.setdefault(name, splice.peek(at + 8, size))
        at += 8 + size + size % 2
    if len(header) < 8 or name != b"data" or len(chunks.get(b"fmt ", b"")) < 16:
        return Stripped(None)

    start = at + 8
    if long_size:
        size = long_size
    elif _is_placeholder(size) and not 0 < size <= splice.original_size - start:
        size = max(end_before_tags(splice) - start, 0)
    is_cut = start + size > splice.original_size
    if is_cut:
        size = max(end_before_tags(splice) - start, 0)
        size -= size % max(int.from_bytes(chunks[b"fmt "][12:14], "little"), 1)
    body = b"".join(_chunk(name, data) for name, data in chunks.items())
    padding = 1 if size % 2 and start + size < splice.original_size else 0
    total = 12 + len(body) + size + padding
    if magic == b"RIFX" or total >= 2**32:
        return Stripped(None, is_cut)
    splice.put(0, b"RIFF" + struct.pack("<I", total) + b"WAVE" + body + b"data" + struct.pack("<I", size))
    splice.keep(start, start + size)
    splice.put(start + size, bytes(padding))
    return Stripped(splice, is_cut)


def _is_placeholder(size: int) -> bool:
    """Tell whether a size is what programs write when they cannot go back to fill it in, as in a pipe."""
    return size == 0 or size >= 0xFFFF_FF00 or 0x7FFF_0000 <= size <= 0x8000_0000


def _format(body: bytes) -> bytes:
    longest = _FORMAT_BYTES.get(int.from_bytes(body[:2], "little"), len(body))
    return body if len(body) <= longest else body[:16] + struct.pack("<H", longest - 18) + body[18:longest]


def _chunk(name: bytes, body: bytes) -> bytes:
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
