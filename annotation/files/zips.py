"""An uncompressed zip as headers around its members' bytes, so that any stretch can be sent without building it.

zipfile only writes from the start. The layout is that of PKWARE's APPNOTE, sections 4.3 and 4.5.3.
"""

import stat
import struct
from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

# Some readers take the 32-bit fields as signed.
MAX_32_BITS = 2**31 - 1
MAX_MEMBERS = 2**16 - 2
_SEE_ZIP64 = 0xFFFFFFFF
_UTF8_NAMES, _ZIP64_VERSION, _ON_UNIX = 0x800, 45, 3 << 8
# The earliest that a zip can say, so that the same files always give the same bytes.
_MIDNIGHT, _FIRST_OF_1980 = 0, 0x21


class ZipMember(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def size(self) -> int: ...
    @property
    def crc32(self) -> int: ...


M = TypeVar("M", bound=ZipMember)


def zip_pieces(members: Iterable[M]) -> Iterator[bytes | M]:
    """Yield a zip's pieces in order: the headers as bytes, and each member in the place where its bytes go."""
    directory, offset = [], 0
    for member in members:
        name = member.name.encode()
        sizes = [member.size] * 2 if member.size > MAX_32_BITS else []
        header = b"PK\x03\x04" + _shared_fields(member, name, _zip64(sizes)) + name + _zip64(sizes)
        yield header
        yield member
        extra = _zip64(sizes + [offset] * (offset > MAX_32_BITS))
        place = struct.pack("<3H2I", 0, 0, 0, (stat.S_IFREG | 0o644) << 16, _narrow(offset))
        made_by = struct.pack("<H", _ON_UNIX | _ZIP64_VERSION)
        directory.append(b"PK\x01\x02" + made_by + _shared_fields(member, name, extra) + place + name + extra)
        offset += len(header) + member.size
    yield b"".join(directory) + _ending(len(directory), sum(map(len, directory)), offset)


def _shared_fields(member: ZipMember, name: bytes, extra: bytes) -> bytes:
    version, size = _ZIP64_VERSION if extra else 20, _narrow(member.size)
    stored = struct.pack("<5H", version, _UTF8_NAMES, 0, _MIDNIGHT, _FIRST_OF_1980)
    return stored + struct.pack("<3I2H", member.crc32, size, size, len(name), len(extra))


def _zip64(values: list[int]) -> bytes:
    return struct.pack(f"<2H{len(values)}Q", 1, 8 * len(values), *values) if values else b""


def _narrow(value: int) -> int:
    return _SEE_ZIP64 if value > MAX_32_BITS else value


def _ending(count: int, size: int, offset: int) -> bytes:
    wide = b""
    if count > MAX_MEMBERS or max(size, offset) > MAX_32_BITS:
        wide = b"PK\x06\x06" + struct.pack("<Q2H2I4Q", 44, *[_ZIP64_VERSION] * 2, 0, 0, count, count, size, offset)
        wide += b"PK\x06\x07" + struct.pack("<IQI", 0, offset + size, 1)
    count = count if count <= MAX_MEMBERS else 0xFFFF
    return wide + b"PK\x05\x06" + struct.pack("<4H2IH", 0, 0, count, count, _narrow(size), _narrow(offset), 0)
