"""Measure a parquet file before it is read. It stores a repeated value once, so its size on disk says little."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from annotation.domain.errors import BadFile
from annotation.files.limits import (
    MAX_COLUMNS,
    MAX_DATA_BYTES,
    MAX_UNPACKED_BYTES,
    require_within_limits,
    unpacks_to_too_much,
)

MAX_MEDIA_IN_A_ROW = 2**30
_BATCH_ROWS = 256
# Media that takes more room than this on disk is mostly distinct, and is not read twice.
_SMALL_CHUNK_BYTES = 2**23
_TOO_MUCH_MEDIA = (
    f"its embedded media unpacks to too much: over {MAX_MEDIA_IN_A_ROW // 2**30} GB in one row, or over "
    f"{MAX_UNPACKED_BYTES // 2**30} GB in all. Put the media in files, and give their paths."
)


def require_modest(path: Path, file: Any, name: str, max_rows: int) -> None:
    """Refuse an open ParquetFile that is past a limit."""
    import pyarrow.parquet as pq

    facts, names = file.metadata, file.schema_arrow.names
    if len(set(names)) < len(names) or facts.num_columns > MAX_COLUMNS:
        raise BadFile(name, f"its columns must have different names, and be at most {MAX_COLUMNS:,}.")
    for number in range(facts.num_row_groups):
        # Asked for the facts of a damaged column, Arrow ends the process. Asked for no rows of it, Arrow raises.
        next(file.reader.iter_batches(0, [number], use_threads=False), None)
    groups = [list(_chunks(file, group)) for group in range(facts.num_row_groups)]
    chunks = [each for group in groups for each in group]
    rows = max(facts.num_rows, sum(facts.row_group(group).num_rows for group in range(len(groups))))
    # Every record spells out its columns' names.
    text = rows * sum(len(file.schema.column(number).name) for number in range(facts.num_columns))
    text += sum(column.length * chunk.num_values for column, chunk in chunks if column.length)
    stored = sum(chunk.total_uncompressed_size for column, chunk in chunks if not _is_media(column))
    values = sum(chunk.num_values for _, chunk in chunks)
    require_within_limits(name, rows=rows, cells=values, size=max(text, stored), max_rows=max_rows)
    if unpacks_to_too_much(path.stat().st_size, sum(chunk.total_uncompressed_size for _, chunk in chunks)):
        raise BadFile(name, _TOO_MUCH_MEDIA)
    media = 0
    variable = list(dict.fromkeys(column.path for column, _ in chunks if column.physical_type == "BYTE_ARRAY"))
    with pq.ParquetFile(path, metadata=facts, read_dictionary=variable, pre_buffer=False) as packed:
        for number, group in enumerate(groups):
            for column, _ in filter(_is_worth_measuring, group):
                read = packed.read_row_group(number, [column.path], use_threads=False).columns
                sizes = np.concatenate([[0], *(_sizes(part) for cells in read for part in cells.chunks)])
                if _is_media(column):
                    media += int(sizes.sum())
                    if media > MAX_UNPACKED_BYTES or sizes.max() > MAX_MEDIA_IN_A_ROW:
                        raise BadFile(name, _TOO_MUCH_MEDIA)
                else:
                    text += int(sizes.sum())
                    require_within_limits(name, size=text)


def rows_at_once(file: Any, group: int) -> int:
    """Return how many rows of a group are safe to read together."""
    chunks = list(_chunks(file, group))
    if any(_is_media(column) for column, _ in chunks):
        return 1
    # These could not be measured, but no value is larger than all of its column as it is stored.
    unmeasured = sum(chunk.total_uncompressed_size for _, chunk in chunks if _is_delta(chunk))
    return max(1, min(_BATCH_ROWS, MAX_DATA_BYTES // (unmeasured + 1)))


def _chunks(file: Any, group: int) -> Iterator[tuple[Any, Any]]:
    """Yield each leaf column's schema, with the facts of its stretch in a row group."""
    facts = file.metadata.row_group(group)
    return ((file.schema.column(number), facts.column(number)) for number in range(facts.num_columns))


def _is_media(column: Any) -> bool:
    return bool(column.physical_type == "BYTE_ARRAY" and column.logical_type.type == "NONE")


def _is_delta(chunk: Any) -> bool:
    """Say whether the values are stored as differences, which Arrow cannot read as a dictionary."""
    return not {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}.isdisjoint(chunk.encodings)


def _is_worth_measuring(pair: tuple[Any, Any]) -> bool:
    column, chunk = pair
    is_bulky = _is_media(column) and chunk.total_compressed_size > _SMALL_CHUNK_BYTES
    return column.physical_type == "BYTE_ARRAY" and not is_bulky and not _is_delta(chunk)


def _sizes(cells: Any) -> Any:
    """Return the bytes of text or media in each cell of an Arrow array, without unpacking its dictionary."""
    import pyarrow.compute as pc
    from pyarrow import types

    kind = cells.type
    if types.is_dictionary(kind):
        # A damaged file may point past its dictionary's end.
        cells.validate(full=True)
        return np.append(_sizes(cells.dictionary), 0)[cells.indices.cast("int64").fill_null(-1).to_numpy()]
    if types.is_struct(kind):
        return sum(map(_sizes, cells.flatten()), np.zeros(len(cells), np.int64))
    if hasattr(cells, "storage"):
        return _sizes(cells.storage)
    if hasattr(cells, "values"):
        # A list or a map. The array was read whole, so its members lie in order.
        edges = cells.offsets.to_numpy() if hasattr(cells, "offsets") else np.arange(len(cells) + 1) * kind.list_size
        return np.diff(np.append(0, np.cumsum(_sizes(cells.values)))[edges])
    if "string" in str(kind) or "binary" in str(kind):
        return pc.binary_length(cells.cast("large_binary")).fill_null(0).to_numpy()
    return np.zeros(len(cells), np.int64)
