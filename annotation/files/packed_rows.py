"""Store a long list of rows as gzipped JSON lines, without ever holding the whole text in memory."""

import gzip
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any


def packed(rows: Iterable[Sequence[Any]]) -> bytes:
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=1, mtime=0) as file, io.BufferedWriter(file) as lines:
        lines.writelines(f"{json.dumps(row)}\n".encode() for row in rows)
    return buffer.getvalue()


def unpacked(data: bytes | memoryview) -> Iterator[list[Any]]:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as lines:
        yield from map(json.loads, lines)
