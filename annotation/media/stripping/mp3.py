"""Strip an MP3 to its MPEG frames. The first may be the Xing frame, which says what to trim for gapless play."""

import re
from functools import lru_cache
from typing import IO

from annotation.media.facts import require_short
from annotation.media.sniff import id3_length
from annotation.media.splice import CHUNK_BYTES, Splice
from annotation.media.stripping.common import Stripped, end_before_tags

_MPEG1_KBITS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG2_KBITS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
_RATES = {3: (44100, 48000, 32000, 0), 2: (22050, 24000, 16000, 0), 0: (11025, 12000, 8000, 0), 1: (0, 0, 0, 0)}
_SYNC = re.compile(rb"\xff(?=[\xe2\xe3\xf2\xf3\xfa\xfb])")
_MAX_GAPS = 1000


def strip(file: IO[bytes]) -> Stripped:
    splice = Splice(file)
    end = end_before_tags(splice)
    at = run_start = frames = gaps = promised = 0
    seconds, is_cut = 0.0, False
    window_start, window = 0, b""
    while at < end:
        if at + 10 > window_start + len(window):
            window_start, window = at, splice.peek(at, CHUNK_BYTES)
        head = window[at - window_start : at - window_start + 10]
        length, duration = _frame(head[:3])
        if not length:
            if (gaps := gaps + 1) > _MAX_GAPS:
                return Stripped(None)
            splice.keep(run_start, at)
            at = run_start = at + tag if (tag := id3_length(head)) else _next_frame(splice, at + 1, end)
            continue
        if is_cut := at + length > end:
            break
        if not frames:
            promised = _frames_promised(splice.peek(at, length))
        at, frames, seconds = at + length, frames + 1, seconds + duration
        require_short(seconds)
    splice.keep(run_start, at)
    # Layers I and II have no frames of this kind, or only a few by chance.
    if not frames or (not _frame(splice.peek(0, 3))[0] and re.match(rb"\xff[\xe0-\xff]", splice.peek(0, 2))):
        return Stripped(None)
    # Where the count is known and met, a part of a frame after it is only trailing bytes.
    return Stripped(splice, frames < promised or (is_cut and frames <= (promised or frames)))


@lru_cache(maxsize=1024)
def _frame(header: bytes) -> tuple[int, float]:
    """Return the length in bytes and in seconds of the layer III frame with this header, or zeros."""
    if len(header) < 3 or not _SYNC.match(header):
        return 0, 0.0
    version = header[1] >> 3 & 3
    rate = _RATES[version][header[2] >> 2 & 3]
    kbits, samples = (_MPEG1_KBITS, 1152) if version == 3 else (_MPEG2_KBITS, 576)
    if not rate or not kbits[header[2] >> 4]:
        return 0, 0.0
    return samples * kbits[header[2] >> 4] * 125 // rate + (header[2] >> 1 & 1), samples / rate


def _next_frame(splice: Splice, start: int, end: int) -> int:
    """Find where three frames in a row begin. Other bytes can look like one frame's header, but hardly like three."""
    for block in range(start, end, CHUNK_BYTES):
        for match in _SYNC.finditer(splice.peek(block, CHUNK_BYTES + 1)):
            at = first = block + match.start()
            for _ in range(3):
                length = _frame(splice.peek(at, 3))[0]
                at += length
                if not length or at >= end:
                    break
            if length and at <= end:
                return first
    return end


def _frames_promised(frame: bytes) -> int:
    xing = re.search(rb"(?:Xing|Info)\0\0\0(.)(.{4})", frame[:52], re.DOTALL)
    return int.from_bytes(xing[2]) if xing and xing[1][0] & 1 else 0
