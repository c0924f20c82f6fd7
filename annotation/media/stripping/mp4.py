"""Strip an MP4's tags by blanking boxes in place, so that sample offsets, edit lists and the rotation matrix stay."""

from collections.abc import Iterator
from typing import IO

from annotation.media.splice import Splice

# By box, the bytes that come before its children.
_PARENTS = (
    dict.fromkeys(
        (b"moov", b"trak", b"edts", b"mdia", b"minf", b"dinf", b"stbl", b"mvex", b"moof", b"traf", b"mfra"), 0
    )
    | dict.fromkeys((b"stsd", b"dref"), 8)
    | dict.fromkeys((b"mp4a", b"Opus", b"fLaC"), 28)
    | dict.fromkeys((b"avc1", b"avc3", b"vp09", b"av01"), 78)
)
_NEEDED = {
    *(b"ftyp", b"mdat", b"elst", b"vmhd", b"smhd", b"stts", b"ctts", b"cslg", b"stss", b"stps", b"sdtp", b"stsc"),
    *(b"stsz", b"stz2", b"stco", b"co64", b"sgpd", b"sbgp", b"mehd", b"trex", b"mfhd", b"tfhd", b"tfdt", b"trun"),
    *(b"sidx", b"tfra", b"mfro", b"avcC", b"vpcC", b"av1C", b"colr", b"pasp", b"clap", b"fiel", b"btrt", b"mdcv"),
    *(b"clli", b"SmDm", b"CoLL", b"esds", b"dOps", b"dfLa", b"chnl", b"chan", b"srat"),
}
_USUAL_HANDLER_NAMES = (b"VideoHandler\0", b"SoundHandler\0")
_NO_LANGUAGE = b"\x55\xc4"
_DEEPEST = 10


class _Irregular(Exception):
    pass


def strip(file: IO[bytes], packet_bytes: int) -> Splice | None:
    """Return the file without tags.

    Return None if it is irregular, or holds more than the sound and picture. `packet_bytes` is their size. Whatever
    else lies among them could be anything.
    """
    splice = Splice(file)
    stored = end = 0
    try:
        for name, _, body, stop in _boxes(splice, 0, splice.original_size):
            stored += stop - body if name == b"mdat" else 0
            end = stop if name in _NEEDED or name in _PARENTS else end
        if stored != packet_bytes:
            return None
        _copy(splice, 0, end, 0)
    except _Irregular:
        return None
    return splice


def _boxes(splice: Splice, at: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Yield each whole box's name, its start, its body's start and its end."""
    while at + 8 <= end:
        header = splice.peek(at, 16)
        size, body = int.from_bytes(header[:4]) or end - at, at + 8
        if size == 1:
            size, body = int.from_bytes(header[8:]), at + 16
        if not body <= at + size <= end:
            return
        yield header[4:8], at, body, at + size
        at += size


def _copy(splice: Splice, at: int, end: int, depth: int) -> None:
    for name, start, body, stop in _boxes(splice, at, end):
        if name in _NEEDED:
            splice.keep(start, stop)
        elif name in _PARENTS:
            children = body + _PARENTS[name]
            # QuickTime's later forms of a sound description are longer.
            is_longer = _PARENTS[name] == 28 and not splice.is_blank(body + 8, body + 10)
            if children > stop or depth > _DEEPEST or is_longer:
                raise _Irregular
            compressor_name = [(42, bytes(32))] if _PARENTS[name] == 78 else []
            _overwrite(splice, start, body, children, compressor_name)
            _copy(splice, children, stop, depth + 1)
        elif name in (b"mvhd", b"tkhd", b"mdhd"):
            dates = 16 if splice.peek(body, 1) == b"\1" else 8
            language = [(8 + dates * 3 // 2, _NO_LANGUAGE)] if name == b"mdhd" else []
            _overwrite(splice, start, body, stop, [(4, bytes(dates)), *language])
        elif name in (b"hdlr", b"url "):
            label = min(body + (12 if name == b"hdlr" else 4), stop)
            is_usual = splice.peek(label, min(stop - label, 32)) in (bytes(12) + n for n in _USUAL_HANDLER_NAMES)
            splice.keep(start, stop if is_usual else label)
            splice.blank(stop if is_usual else label, stop)
        else:
            splice.put(start, splice.peek(start, 4) + b"free")
            splice.keep(start + 8, body)
            splice.blank(body, stop)
        at = stop
    splice.blank(at, end)


def _overwrite(splice: Splice, start: int, body: int, stop: int, fields: list[tuple[int, bytes]]) -> None:
    for offset, data in fields:
        if body + offset + len(data) > stop:
            raise _Irregular
        splice.keep(start, body + offset)
        splice.put(body + offset, data)
        start = body + offset + len(data)
    splice.keep(start, stop)
