"""Add a seek table to FLAC files. Without one, Chromium cannot find the last frames of most, and stops playing."""

import struct
from typing import IO, Any

import av

from annotation.media.splice import Splice
from annotation.media.stripping.flac import LAST_BLOCK, SEEK_TABLE, blocks_of

_SECONDS_BETWEEN_POINTS = 2


class SeekPoints:
    """Collects seek points during decoding: some frames' first sample, place in the file and number of samples."""

    def __init__(self) -> None:
        self.frames: list[tuple[int, int, int]] = []
        self._due = 0

    def notice(self, packet: "av.Packet[Any]", rate: int) -> None:
        if packet.pts is not None and packet.pts >= self._due and packet.pos is not None:
            self.frames.append((packet.pts, packet.pos, min(packet.duration or 0, 0xFFFF)))
            self._due = packet.pts + _SECONDS_BETWEEN_POINTS * rate


def with_seek_table(file: IO[bytes], points: SeekPoints) -> Splice | None:
    """Return a copy of a FLAC file with a seek table added, or None if it has one."""
    splice = Splice(file)
    blocks = blocks_of(splice)
    if any(kind == SEEK_TABLE and body for kind, body in blocks):
        return None
    first = blocks[-1][1].stop
    table = b"".join(struct.pack(">QQH", sample, at - first, n) for sample, at, n in points.frames if at >= first)
    kind, info = blocks[0]
    splice.add(b"fLaC" + bytes([kind]) + len(info).to_bytes(3))
    splice.keep(info.start, info.stop)
    splice.add(bytes([SEEK_TABLE | (LAST_BLOCK if len(blocks) == 1 else 0)]) + len(table).to_bytes(3) + table)
    splice.keep(info.stop, splice.original_size)
    return splice
