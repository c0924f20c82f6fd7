import io
import zipfile
import zlib
from dataclasses import dataclass

import pytest

from annotation.files import zips


@dataclass
class File:
    name: str
    size: int
    crc32: int
    data: bytes = b""


def file(name, data):
    return File(name, len(data), zlib.crc32(data), data)


def opened(files):
    return zipfile.ZipFile(io.BytesIO(b"".join(getattr(piece, "data", piece) for piece in zips.zip_pieces(files))))


@pytest.mark.parametrize("limit", [zips.MAX_32_BITS, 10], ids=["narrow", "as if over 2 GB"])
def test_a_zip_reads_back(monkeypatch, limit):
    monkeypatch.setattr(zips, "MAX_32_BITS", limit)
    files = [file("a.txt", b""), file("clips/猫 é.wav", bytes(range(256))), file("z", b"last")]
    archive = opened(files)
    assert [(name, archive.read(name)) for name in archive.namelist()] == [(each.name, each.data) for each in files]


def test_a_zip_may_be_empty_or_have_more_members_than_sixteen_bits_count():
    assert opened([]).namelist() == []
    assert opened(file(str(n), b"x") for n in range(70_000)).read("69999") == b"x"


def test_a_member_beyond_four_gigabytes_is_found(tmp_path):
    with (tmp_path / "sparse.zip").open("wb") as sparse:
        for piece in zips.zip_pieces([File("hole", 2**32 + 5, 0), file("after", b"here")]):
            if isinstance(piece, File) and not piece.data:
                sparse.seek(piece.size, io.SEEK_CUR)
            else:
                sparse.write(getattr(piece, "data", piece))
    with zipfile.ZipFile(tmp_path / "sparse.zip") as archive:
        assert (archive.getinfo("hole").file_size, archive.read("after")) == (2**32 + 5, b"here")
