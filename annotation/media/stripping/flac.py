import re
from typing import IO

from annotation.media.splice import Splice
from annotation.media.stripping.common import Stripped, end_before_tags, is_bare_comment

_STREAM_INFO, _PADDING, SEEK_TABLE, _COMMENT = 0, 1, 3, 4
LAST_BLOCK = 0x80
_MAX_BLOCKS = 1000
_LONGEST_FRAME = 2**20
# The one comment that changes what is heard: it says which speaker each channel is for.
_CHANNEL_MASK = re.compile(rb"WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x[0-9a-f]{1,8}", re.IGNORECASE)


def blocks_of(splice: Splice) -> list[tuple[int, range]]:
    """List each metadata block's kind and where its body lies. The list is empty if the last cannot be found."""
    blocks: list[tuple[int, range]] = []
    at = 4
    while len(blocks) < _MAX_BLOCKS and len(header := splice.peek(at, 4)) == 4:
        body = range(at + 4, at + 4 + int.from_bytes(header[1:]))
        at = body.stop
        blocks.append((header[0] & ~LAST_BLOCK, body))
        if header[0] & LAST_BLOCK:
            return blocks
    return []


def strip(file: IO[bytes]) -> Stripped:
    splice = Splice(file)
    blocks, end = blocks_of(splice), end_before_tags(splice)
    if not blocks or not _ends_with_a_frame(splice, blocks[-1][1].stop, end):
        return Stripped(None)
    kept = [
        (kind, body)
        for kind, body in blocks
        if kind in (_STREAM_INFO, SEEK_TABLE, _COMMENT) or (kind == _PADDING and splice.is_blank(body.start, body.stop))
    ]
    splice.keep(0, 4)
    for number, (kind, body) in enumerate(kept, 1):
        data = splice.peek(body.start, len(body))
        data = _bare(data) if kind == _COMMENT else data
        flag = LAST_BLOCK if number == len(kept) else 0
        splice.put(body.start - 4, bytes([kind | flag]) + len(data).to_bytes(3) + data)
    splice.keep(blocks[-1][1].stop, end)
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
    """Tell whether the sound ends with a whole frame. Frames state no length, but any run of them ends in its CRC."""
    start = max(first, end - _LONGEST_FRAME)
    tail = splice.peek(start, end - start)
    starts = [match.start() for match in re.finditer(rb"\xff[\xf8\xf9]", tail)]
    return any(_has_its_checksum(tail[at:]) for at in reversed(starts[-16:]))


def _has_its_checksum(frames: bytes) -> bool:
    """Whether the bits, as a polynomial, are a multiple of the CRC's, which is (x + 1)(x^15 + x + 1).

    Modulo the second factor, x^15k is x^k + 1 where k is a power of two. So it folds in a few steps, not byte by byte.
    """
    bits = rest = int.from_bytes(frames)
    while rest >> 15:
        k = 1 << ((rest.bit_length() - 1) // 15).bit_length() - 1
        high = rest >> 15 * k
        rest ^= (high << 15 * k) ^ (high << k) ^ high
    return rest == 0 and bits.bit_count() % 2 == 0
