"""Find a table's columns of ids, clips, questions and keys by comparing their values with the benchmark."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from annotation.domain.errors import BadFile
from annotation.domain.outputs import SourceOutput
from annotation.domain.text import letter
from annotation.formats import headings
from annotation.formats.outputs.cells import read_clips, read_id
from annotation.formats.outputs.matching import option_summary
from annotation.formats.outputs.pools import Pool, has_suffix

_SAMPLED = 20
_KEY_NAME = re.compile("^gt|gt$|gold|truth|label|solution|expected|answer|key|target|^ref|^correct")
_REPLY_NAME = re.compile("pred|model|pars|extract|respon|output|llm|gen|final|chosen|select|raw|clean")

Batch = list[SourceOutput]


def identify(batch: Batch, pool: Pool) -> tuple[Batch, dict[str, str]]:
    """Fill in what one file's spare columns say of its outputs. Also return the columns that were used, by field."""
    used: dict[str, str] = {}
    for field, (find, read) in _FIELDS.items():
        columns = [column for column in batch[0].spare if column not in used.values()]
        if field in batch[0].sought and columns and (column := find(batch, columns, pool)):
            used[field] = column
            changes: dict[str, Any] = {"row": None} if field == "id" else {}
            batch = [replace(output, **changes, **{field: read(output.spare[column])}) for output in batch]
    if "clip" in used and "id" in batch[0].sought and not _has_ids(batch, pool):
        # These ids are the harness's own, and the clips can stand in for them.
        batch = [replace(output, id="") if not output.id.isdecimal() else output for output in batch]
    return batch, used


def _id_column(batch: Batch, columns: Sequence[str], pool: Pool) -> str | None:
    if _has_ids(batch, pool) and not pool.is_numbered:
        return None
    cells = {column: _cells(batch, column) for column in columns}
    numbers = {column for column, values in cells.items() if all(map(_is_number, values))}
    fitting = {}
    for column, values in cells.items():
        if column not in numbers and (known := len(pool.by_id.keys() & values)):
            has_nothing_else = len(set(values)) == len(values) and not _names_items(batch[0])
            if 2 * known >= len(values) or has_nothing_else:
                fitting[column] = known
    if not fitting and not _names_items(batch[0]):
        fitting = {c: len(batch) for c in columns if c in numbers and _are_ids(cells[c], c, pool, batch[0].file)}
    best = [column for column, known in fitting.items() if known == max(fitting.values())]
    if other := next((column for column in best if cells[column] != cells[best[0]]), None):
        cause = f"both {best[0]!r} and {other!r} hold ids of items. Name the right one, as in --map id={best[0]}."
        raise BadFile(batch[0].file, cause)
    return next(iter(best), None)


def _are_ids(values: Sequence[str], column: str, pool: Pool, file: str) -> bool:
    """Tell whether whole numbers are ids, and refuse those that may as well be positions in another order."""
    numbers, is_whole = list(map(int, values)), len(values) == len(pool.rows)
    if len(set(numbers)) < len(numbers):
        return False
    are_known = all(value in pool.by_id for value in values)
    is_named_id = headings.plain(column).endswith("id") and not pool.is_numbered
    if are_known and (is_named_id or (is_whole and not _is_counter(numbers))):
        return True
    are_other_ids = are_known and any(pool.by_id[v][0] is not row for v, row in zip(values, pool.rows, strict=False))
    are_other_rows = len(numbers) > 2 and _is_counter(sorted(numbers)) and not _is_counter(numbers)
    if is_whole and (are_other_ids or are_other_rows):
        raise BadFile(
            file,
            f"the numbers in {column!r} suggest that the rows are not in the benchmark's order. Say what they are: "
            f"--map row={column} for positions from 0, number={column} for positions from 1, or id={column}. "
            "If they name no item, use --map id= with nothing after it.",
        )
    return False


def _clip_column(batch: Batch, columns: Sequence[str], pool: Pool) -> str | None:
    fitting = {}
    for column in columns:
        names = {name for output in batch for name in read_clips(output.spare[column])}
        if any(map(has_suffix, names)):
            fitting[column] = (True, sum(bool(pool.with_clip(name)) for name in names if has_suffix(name)))
        elif not _has_ids(batch, pool) and not _REPLY_NAME.search(headings.plain(column)):
            # A word or a small number may be a file's name by chance, so most rows must have one of their own.
            known = sum(bool(pool.with_clip(name)) for name in names if not (name.isdecimal() and len(name) < 5))
            fitting[column] = (False, known if 2 * known > max(len(names), len(batch) / 10, 2) else 0)
    return max((column for column in fitting if fitting[column][1]), key=fitting.__getitem__, default=None)


def _question_column(batch: Batch, columns: Sequence[str], pool: Pool) -> str | None:
    if _has_ids(batch, pool) or any(output.question for output in batch):
        return None
    sample = batch[:: max(1, len(batch) // _SAMPLED)]
    return next((name for name in columns if all(text and pool.asked_in(text) for text in _cells(sample, name))), None)


def _key_column(batch: Batch, columns: Sequence[str], pool: Pool) -> str | None:
    """Find the keys. A model's parsed choices look like them, but are hardly ever the very same set of values."""
    if any(output.key for output in batch):
        return None
    contents = [target.latest for target in pool.rows]
    positions = [content.key_position for content in contents if content.key_position is not None]
    spellings = [
        Counter(option_summary(each.key_option.text if each.key_option else each.reference) for each in contents),
        Counter(letter(position).casefold() for position in positions),
        *(Counter(str(position + first) for position in positions) for first in (0, 1)),
    ]
    known = set().union(*spellings) - {""}
    for column in columns:
        values = [re.sub(r"^\((\w)\)$", r"\1", option_summary(value)) for value in _cells(batch, column)]
        name = headings.plain(column)
        if _REPLY_NAME.search(name) or not any(values):
            continue
        if _KEY_NAME.search(name) and 2 * sum(value in known for value in values) > len(values):
            return column
        is_counter = all(map(_is_number, values)) and _is_counter(list(map(int, values)))
        if not _has_ids(batch, pool) and not is_counter and Counter(values) in spellings:
            return column
    return None


def _has_ids(batch: Batch, pool: Pool) -> bool:
    return any(output.id in pool.by_id for output in batch)


def _names_items(output: SourceOutput) -> bool:
    return bool(output.id or output.question) or output.row is not None


def _cells(batch: Batch, column: str) -> list[str]:
    return [cell_text(output.spare[column]) for output in batch]


def cell_text(value: Any) -> str:
    """Return a cell as text, or nothing if it holds neither text nor a number."""
    return read_id(value, "") if type(value) in (str, int, float) else ""


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 20


def _is_counter(numbers: Sequence[int]) -> bool:
    return numbers[0] in (0, 1) and all(number == numbers[0] + n for n, number in enumerate(numbers))


_FIELDS: dict[str, tuple[Callable[[Batch, Sequence[str], Pool], str | None], Callable[[Any], Any]]] = {
    "id": (_id_column, cell_text),
    "clip": (_clip_column, read_clips),
    "question": (_question_column, cell_text),
    "key": (_key_column, cell_text),
}
