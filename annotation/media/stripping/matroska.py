"""Tell whether a WebM file can be served as it is. One that cannot is written anew, which also adds a seek index."""

from typing import IO

from annotation.media.splice import Splice
from annotation.media.stripping.common import is_library_name

_SEGMENT, _INFO, _TRACKS, _TRACK, _CUES, _CLUSTER = 0x18538067, 0x1549A966, 0x1654AE6B, 0xAE, 0x1C53BB6B, 0x1F43B675
_HEADER, _SEEK_HEAD, _VOID, _CRC, _GROUP = 0x1A45DFA3, 0x114D9B74, 0xEC, 0xBF, 0xA0
_DOC_TYPE, _MUXING_APP, _WRITING_APP, _LANGUAGE = 0x4282, 0x4D80, 0x5741, 0x22B59C
# By element, the children that it may have. All but those named above are numbers or the codec's own data.
_CHILDREN = {
    0: {_HEADER, _SEGMENT},
    _HEADER: {0x4286, 0x42F7, 0x42F2, 0x42F3, _DOC_TYPE, 0x4287, 0x4285},
    _SEGMENT: {_SEEK_HEAD, _INFO, _TRACKS, _CLUSTER, _CUES},
    _INFO: {0x2AD7B1, 0x4489, 0x73A4, _MUXING_APP, _WRITING_APP},
    _TRACKS: {_TRACK},
    _TRACK: {
        0xD7,
        0x73C5,
        0x83,
        0x88,
        0x9C,
        0xB9,
        0x86,
        0x63A2,
        0x56AA,
        0x56BB,
        0x23E383,
        0x55EE,
        0xE0,
        0xE1,
        _LANGUAGE,
    },
    _CLUSTER: {0xE7, 0xA7, 0xAB, 0xA3, _GROUP},
    _GROUP: {0xA1, 0x9B, 0xFB, 0x75A2},
}


def is_bare(file: IO[bytes]) -> bool:
    splice = Splice(file)
    seen: set[int] = set()
    return _holds_nothing_else(splice, 0, 0, splice.original_size, seen) and _CUES in seen


def _holds_nothing_else(splice: Splice, parent: int, at: int, end: int, seen: set[int]) -> bool:
    while at < end:
        header = splice.peek(at, 12).ljust(12, b"\0")
        id_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - header[id_bytes].bit_length()
        element = int.from_bytes(header[:id_bytes])
        body = at + id_bytes + size_bytes
        at = body + (int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & (1 << 7 * size_bytes) - 1)
        if at > end or element not in _CHILDREN[parent] | {_VOID, _CRC}:
            return False
        seen.add(element)
        if element in _CHILDREN:
            is_allowed = _holds_nothing_else(splice, element, body, at, seen)
        elif element in (_MUXING_APP, _WRITING_APP):
            is_allowed = at - body < 100 and is_library_name(splice.peek(body, at - body))
        elif element in (_DOC_TYPE, _LANGUAGE):
            is_allowed = splice.peek(body, min(at - body, 8)) in (b"webm", b"und")
        else:
            is_allowed = element != _VOID or splice.is_blank(body, at)
        if not is_allowed:
            return False
    return True
