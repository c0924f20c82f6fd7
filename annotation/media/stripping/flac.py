import re
from functools import cache
from typing import IO

from annotation.media.splice import Splice
from annotation.media.stripping.common import Stripped, end_before_tags, is_bare_comment

_STREAM_INFO, _PADDING, _SEEK_TABLE, _COMMENT = 0, 1, 3, 4
_MAX_BLOCKS = 1000
_LONGEST_FRAME = 2**20
# The one comment that changes what is heard: it says which speaker each channel is for.
_CHANNEL_MASK = re.compile(rb"WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x[0-9a-f]{1,8}", re.IGNORECASE)


def strip(file: IO[bytes]) -> Stripped:
    splice = Splice(file)
    blocks: list[tuple[int, int, bytes | range]] = []
    at = 4
    for _ in range(_MAX_BLOCKS):
        header = splice.peek(at, 4)
        if len(header) < 4:
            return Stripped(None)
        kind, body = header[0] & 0x7F, range(at + 4, at + 4 + int.from_bytes(header[1:]))
        if kind in (_STREAM_INFO, _SEEK_TABLE) or (kind == _PADDING and splice.is_blank(body.start, body.stop)):
            blocks.append((at, kind, body))
        elif kind == _COMMENT:
            blocks.append((at, kind, _bare(splice.peek(body.start, len(body)))))
        at = body.stop
        if header[0] & 0x80:
            break
    end = end_before_tags(splice)
    if not header[0] & 0x80 or not _ends_with_a_frame(splice, at, end):
        return Stripped(None)
    splice.keep(0, 4)
    for number, (start, kind, kept) in enumerate(blocks, 1):
        splice.put(start, bytes([kind | (0x80 if number == len(blocks) else 0)]) + len(kept).to_bytes(3))
        if isinstance(kept, range):
            splice.keep(kept.start, kept.stop)
        else:
            splice.put(start + 4, kept)
    splice.keep(at, end)
    return Stripped(splice)


def _bare(comment: bytes) -> bytes:
    if is_bare_comment(comment):
        return comment
    for mask in _CHANNEL_MASK.finditer(comment):
        # The next comment's length may read as one more digit, so the comment's own length says where it ends.
        length = comment[max(mask.start() - 4, 0) : mask.start()]
        if int.from_bytes(length, "little") <= len(mask[0]):
            return bytes(4) + b"\1\0\0\0" + length + mask[0][: length[0]]
    return bytes(8)


def _ends_with_a_frame(splice: Splice, first: int, end: int) -> bool:
    """A frame does not state its length, but it ends with its checksum. So does any run of whole frames."""
    start = max(first, end - _LONGEST_FRAME)
    tail = splice.peek(start, end - start)
    starts = [match.start() for match in re.finditer(rb"\xff[\xf8\xf9]", tail)]
    return any(_crc16(tail[at:]) == 0 for at in reversed(starts[-16:]))


def _crc16(data: bytes) -> int:
    table, crc = _crc_table(), 0
    for byte in data:
        crc = (crc << 8 & 0xFFFF) ^ table[crc >> 8 ^ byte]
    return crc


@cache
def _crc_table() -> list[int]:
    table = [byte << 8 for byte in range(256)]
    for _ in range(8):
        table = [(crc << 1 ^ 0x18005) if crc & 0x8000 else crc << 1 for crc in table]
    return table
