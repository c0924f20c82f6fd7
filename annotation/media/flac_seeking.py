"""Without a seek table, Chromium fails to find the last frames of most FLAC files, and then stops playing."""

import struct
from collections.abc import Iterator
from typing import IO

from annotation.media.decoding import opened
from annotation.media.splice import Splice
from annotation.media.stripping.flac import LAST_BLOCK, SEEK_TABLE, blocks_of

_SECONDS_BETWEEN_POINTS = 2


def with_seek_table(file: IO[bytes]) -> Splice | None:
    """None for a file that has one."""
    splice = Splice(file)
    blocks = blocks_of(splice)
    if any(kind == SEEK_TABLE and body for kind, body in blocks):
        return None
    table = b"".join(_points(file, blocks[-1][1].stop))
    kind, info = blocks[0]
    splice.add(b"fLaC" + bytes([kind]) + len(info).to_bytes(3))
    splice.keep(info.start, info.stop)
    splice.add(bytes([SEEK_TABLE | (LAST_BLOCK if len(blocks) == 1 else 0)]) + len(table).to_bytes(3) + table)
    splice.keep(info.stop, splice.original_size)
    return splice


def _points(file: IO[bytes], first_frame: int) -> Iterator[bytes]:
    """Each is a frame's first sample, its offset from the first frame, and its number of samples."""
    with opened(file, "flac") as source:
        assert source.audio is not None
        due = 0
        for packet in source.packets():
            if packet.pts is not None and packet.pos is not None and packet.pts >= due and packet.pos >= first_frame:
                yield struct.pack(">QQH", packet.pts, packet.pos - first_frame, min(packet.duration or 0, 0xFFFF))
                due = packet.pts + _SECONDS_BETWEEN_POINTS * source.audio.sample_rate
