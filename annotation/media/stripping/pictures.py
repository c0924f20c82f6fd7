"""Strip tags from PNG, JPEG and WebP, but keep the colour profile. None means that the file must be written anew."""

import re
import struct
import zlib
from typing import IO

from annotation.media.splice import CHUNK_BYTES, Splice

_PNG_CHUNKS = {
    *(b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT"),
    *(b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"sBIT", b"bKGD", b"pHYs"),
}
_WEBP_CHUNKS = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM", b"ANMF"}
_WEBP_TAG_FLAGS = 0x0C
# The frames that browsers decode (Huffman-coded, baseline to progressive), their tables, and the start of a scan.
_JPEG_SEGMENTS = {0xC0, 0xC1, 0xC2, 0xC4, 0xDB, 0xDC, 0xDD, 0xDA}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_JFIF, _ICC, _ADOBE, _COMMENT, _SCAN, _END = 0xE0, 0xE2, 0xEE, 0xFE, 0xDA, 0xD9


def strip_png(file: IO[bytes]) -> Splice | None:
    splice = Splice(file)
    splice.keep(0, at := 8)
    while len(header := splice.peek(at, 8)) == 8:
        size, name = struct.unpack(">I4s", header)
        if name in _PNG_CHUNKS:
            splice.keep(at, at + 12 + size)
        elif name == b"iCCP":
            # The profile's name is free text.
            body = b"ICC Profile\0" + splice.peek(at + 8, size).partition(b"\0")[2]
            splice.put(at, len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4))
        if name == b"IEND":
            return None if size else splice
        at += 12 + size
    return None


def strip_webp(file: IO[bytes]) -> Splice | None:
    splice = Splice(file)
    at, end = 12, min(8 + int.from_bytes(splice.peek(4, 4), "little"), splice.original_size)
    kept = []
    while at + 8 <= end:
        name, size = struct.unpack("<4sI", splice.peek(at, 8))
        stop = at + 8 + size + size % 2
        if stop > end:
            return None
        if name in _WEBP_CHUNKS:
            kept.append((name, at, stop))
        at = stop
    splice.put(0, b"RIFF" + struct.pack("<I", 4 + sum(stop - start for _, start, stop in kept)) + b"WEBP")
    for name, start, stop in kept:
        if name == b"VP8X":
            header = splice.peek(start, 9)
            splice.put(start, header[:8] + bytes([header[8] & ~_WEBP_TAG_FLAGS]))
            start += 9
        splice.keep(start, stop)
    return splice


def strip_jpeg(file: IO[bytes], orientation: int) -> Splice | None:
    splice = Splice(file)
    splice.keep(0, 2)
    at: int | None = 2
    exif = _exif(orientation) if orientation != 1 else b""
    while at is not None and (at := _next_marker(splice, at)) is not None:
        head = splice.peek(at, 18)
        marker, stop = head[1], at + 2 + max(int.from_bytes(head[2:4]), 2)
        if marker == _JFIF and head[4:9] == b"JFIF\0":
            # Without the thumbnail that may follow.
            splice.put(at, head[:2] + b"\0\x10" + head[4:16] + b"\0\0")
            at = stop
            continue
        splice.put(at, exif)
        exif = b""
        if marker == _END:
            splice.keep(at, at + 2)
            return splice
        if marker == _SCAN:
            stop = _next_marker(splice, stop) or splice.original_size
        if marker in _JPEG_SEGMENTS or (marker == _ICC and head[4:16] == b"ICC_PROFILE\0"):
            splice.keep(at, stop)
        elif marker == _ADOBE and head[4:9] == b"Adobe":
            # It says whether the channels are RGB, YCbCr or CMYK.
            splice.put(at, head[:2] + b"\0\x0e" + head[4:16])
        elif marker != _COMMENT and not 0xE0 <= marker <= 0xEF:
            return None
        at = stop
    return None


def _next_marker(splice: Splice, start: int) -> int | None:
    if _JPEG_MARKER.match(splice.peek(start, 2)):
        return start
    for block in range(start, splice.original_size, CHUNK_BYTES):
        if match := _JPEG_MARKER.search(splice.peek(block, CHUNK_BYTES + 1)):
            return block + match.start()
    return None


def _exif(orientation: int) -> bytes:
    """Build an Exif segment that holds only the orientation: tag 0x112, a single 16-bit number."""
    body = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, orientation, 0, 0)
    return b"\xff\xe1" + (len(body) + 2).to_bytes(2) + body
