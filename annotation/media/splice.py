"""An edited file that is never held in memory: stretches of the original, with new bytes and zeros between them."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from typing import IO, Any, cast

CHUNK_BYTES = 256 * 1024


class Splice(io.RawIOBase):
    """An edited copy of a file, built from start to end with `keep`, `add`, `put` and `blank`, and then read."""

    def __init__(self, original: IO[bytes]) -> None:
        self._original = original
        self.original_size = original.seek(0, io.SEEK_END)
        self.size = 0
        self._pieces: list[range | bytes | int] = []
        """The copy's pieces: a range of the original, new bytes, or an int for that many zeros."""
        self._starts: list[int] = []
        self._position = 0

    @property
    def file(self) -> IO[bytes]:
        """This splice as a file, rewound to its start."""
        self.seek(0)
        return cast(IO[bytes], self)

    def twin(self) -> IO[bytes]:
        """Return the same bytes as a file with its own position. That is quicker to read than a splice of a splice."""
        other = Splice(self._original)
        other.size, other._pieces, other._starts = self.size, self._pieces, self._starts
        return other.file

    @property
    def is_original(self) -> bool:
        return self._pieces == [range(self.original_size)]

    def peek(self, start: int, length: int) -> bytes:
        """Read bytes of the original file. Near its end, fewer than `length` come back."""
        if not 0 <= start < self.original_size:
            return b""
        self._original.seek(start)
        return self._original.read(max(0, min(length, self.original_size - start)))

    def chunks(self, start: int, stop: int) -> Iterator[bytes]:
        for at in range(start, min(stop, self.original_size), CHUNK_BYTES):
            yield self.peek(at, min(CHUNK_BYTES, stop - at))

    def is_blank(self, start: int, stop: int) -> bool:
        return all(chunk.count(0) == len(chunk) for chunk in self.chunks(start, stop))

    def keep(self, start: int, stop: int) -> None:
        span = range(start, min(stop, self.original_size))
        last = self._pieces[-1] if self._pieces else None
        if span and isinstance(last, range) and last.stop == start:
            self._pieces[-1] = range(last.start, span.stop)
            self.size += len(span)
        else:
            self._append(span, len(span))

    def add(self, data: bytes) -> None:
        self._append(data, len(data))

    def put(self, start: int, data: bytes) -> None:
        """Add bytes in the place of the original's at `start`. Where they are the same, nothing was edited."""
        if self.peek(start, len(data)) == data:
            self.keep(start, start + len(data))
        else:
            self.add(data)

    def blank(self, start: int, stop: int) -> None:
        if self.is_blank(start, stop):
            self.keep(start, stop)
        else:
            self._append(stop - start, stop - start)

    def _append(self, piece: range | bytes | int, length: int) -> None:
        if length:
            self._pieces.append(piece)
            self._starts.append(self.size)
            self.size += length

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            # A damaged file sends FFmpeg here. It handles this answer, and would pass an exception on.
            return -1
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and self._position < self.size:
            index = bisect_right(self._starts, self._position) - 1
            piece, offset, wanted = self._pieces[index], self._position - self._starts[index], len(buffer) - filled
            if isinstance(piece, range):
                data = self.peek(piece.start + offset, min(wanted, len(piece) - offset))
            else:
                data = bytes(min(wanted, piece - offset)) if isinstance(piece, int) else piece[offset : offset + wanted]
            if not data:
                raise OSError("The file got shorter while it was being read.")
            buffer[filled : filled + len(data)] = data
            filled += len(data)
            self._position += len(data)
        return filled


def tail_of(file: IO[bytes], start: int) -> IO[bytes]:
    if isinstance(file, Splice) and not start:
        return file.twin()
    splice = Splice(file)
    splice.keep(start, splice.original_size)
    return splice.file
