"""Read and write CSV and TSV. Cells are text, and each row keeps its own quoting."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from statistics import median_high
from typing import Any, Literal

from annotation.domain.errors import BadFile, BadRecord, NoItems
from annotation.domain.text import unstorable
from annotation.files.data_uris import with_data_uris
from annotation.files.formulas import guarded, unguarded
from annotation.files.limits import (
    MAX_COLUMNS,
    MAX_DATA_BYTES,
    MAX_ROWS,
    MAX_TEXT_LENGTH,
    TOO_LONG,
    has_too_long_text,
    require_within_limits,
)
from annotation.files.records import Fetch, Layout, Record

_DELIMITERS = ",;\t|"
_ROWS_TO_JUDGE_BY = 50
_LINES_ABOVE_A_HEADER = 1_000
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
# A spreadsheet that expects another delimiter would start a cell here.
_HIDDEN_FORMULA = re.compile(r"[,;\t] *[=@]")
csv.field_size_limit(MAX_DATA_BYTES)


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    is_padded: bool = False
    """A space follows each delimiter."""
    has_quoting: bool = True

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.is_padded, quoting=quoting, strict=True
        )

    def spell(self, cell: str) -> str:
        special = f"[{re.escape(self.delimiter)}\r\n]"
        if not self.has_quoting:
            if re.search(special, cell):
                raise BadRecord("the file has no quoting, so a cell cannot hold a tab or a line break.")
            return cell
        needs_quotes = (
            re.search(f'{special}|"', cell) or _HIDDEN_FORMULA.search(cell) or (self.is_padded and cell.startswith(" "))
        )
        return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell

    def split(self, row: str) -> list[str]:
        """Split a row into its cells as they are written, with their quotes."""
        if not self.has_quoting:
            return row.split(self.delimiter)
        mark = re.escape(self.delimiter)
        padding = " *" if self.is_padded else ""
        return re.findall(f'({padding}"(?:[^"]|"")*+"|[^{mark}]*){mark}', row + self.delimiter)


@dataclass(frozen=True, slots=True)
class CsvRow:
    line: int
    text: str
    ending: str
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def extent(self) -> int:
        return max((number for number, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


@dataclass(frozen=True)
class CsvLayout(Layout):
    kind = "csv"
    head: str
    """The header, and whatever stands above it."""
    columns: list[str]
    newline: str
    tail: str
    dialect: dict[str, Any]

    @property
    def content_type(self) -> str:
        return f"text/{'tab-separated-values' if self.dialect['delimiter'] == chr(9) else 'csv'}; charset=utf-8"

    def parse(self, text: str) -> dict[str, Any]:
        return _by_column(self.columns, self._cells(text))

    def _cells(self, text: str) -> list[str]:
        return next(Dialect(**self.dialect).rows(_lines(text)), [])

    def patch(self, text: str, changes: Mapping[str, Any]) -> str:
        dialect = Dialect(**self.dialect)
        cells = dialect.split(text)
        own = {part for cell in self._cells(text) if unguarded(cell) == cell for part in _parts(cell)}
        for column, value in changes.items():
            if column not in self.columns:
                raise BadRecord(f"the file has no column {column!r}.")
            position = self.columns.index(column)
            cells += [""] * (position + 1 - len(cells))
            said = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            # The record's own text that has only moved, as in a shuffle, stays as its author wrote it.
            if not own.issuperset(_parts(said)) or unguarded(said) != said:
                said = guarded(said)
            cells[position] = " " * (dialect.is_padded and position > 0) + dialect.spell(said)
        return dialect.delimiter.join(cells)

    def write(self, records: Iterable[str], fetch: Fetch) -> Iterator[bytes]:
        body = self.newline.join(with_data_uris(record, fetch) for record in records)
        yield (self.head + body + (self.tail if body else "")).encode()


def read_csv(
    text: str, name: str, *, has_mark: bool = False, is_sparse: bool = False, max_rows: int = MAX_ROWS
) -> tuple[list[Record], CsvLayout]:
    dialect = _dialect_of(text, name)
    if max(map(text.count, "\r\n")) > max_rows:
        # A cell may hold line breaks, so rows are counted, but not yet kept. A fault is reported by the real reading.
        with suppress(csv.Error):
            counted = islice(filter(None, dialect.rows(_lines(text))), max_rows + 2)
            require_within_limits(name, rows=sum(1 for _ in counted) - 1, max_rows=max_rows)
    rows = [row for row in _rows(text, dialect, name) if row.cells or row.line < _LINES_ABOVE_A_HEADER]
    return read_rows(rows, dialect, name, "\ufeff" * has_mark, is_sparse=is_sparse)


def read_rows(
    rows: Sequence[CsvRow], dialect: Dialect, name: str, mark: str = "", unit: str = "line", *, is_sparse: bool = False
) -> tuple[list[Record], CsvLayout]:
    def refusal(row: CsvRow, cause: str) -> BadFile:
        return BadFile(name, cause, line=row.line, unit=unit)

    for row in rows:
        if character := unstorable(row.text):
            raise refusal(row, f"this row contains {character}. Remove it.")
        if len(row.text) > MAX_TEXT_LENGTH and has_too_long_text(row.cells):
            raise refusal(row, TOO_LONG)
    start = header_position(rows)
    if start is None:
        raise BadFile(name, "it is no table: no row names two columns. Earmark reads JSON, CSV, TSV, xlsx and parquet.")
    header = rows[start]
    if header.extent > MAX_COLUMNS:
        raise refusal(header, f"it has more than {MAX_COLUMNS:,} columns.")
    columns = [cell.strip() or f"column {number}" for number, cell in enumerate(header.cells[: header.extent], 1)]
    if repeated := [column for column, times in Counter(columns).items() if times > 1]:
        raise refusal(header, f"two columns are named {repeated[0]!r}. Rename one.")
    body = [row for row in rows[start + 1 :] if row.filled and row.cells != header.cells]
    if not body:
        raise NoItems(name)
    require_within_limits(name, cells=len(body) * len(columns))
    for row in body:
        if row.extent > len(columns):
            raise refusal(
                row,
                f"this row has {row.extent} cells, but the header names {len(columns)} columns. "
                f"Name every column, and put quotes around text that has {dialect.delimiter!r} in it.",
            )
        if row.filled == 1 and len(columns) > 2 and not is_sparse:
            raise refusal(row, "only one cell of this row is filled. If it is a note or was cut short, remove it.")
    if not body[-1].ending and len(body[-1].cells) < min(len(row.cells) for row in [header, *body[:-1]]):
        raise refusal(body[-1], "the last row ends too early. Was the file cut short?")
    head = mark + "".join(row.text + row.ending for row in rows[: start + 1])
    layout = CsvLayout(head, columns, header.ending, body[-1].ending, dict(vars(dialect)))
    return [Record(row.line, row.text, _by_column(columns, row.cells)) for row in body], layout


def header_position(rows: Sequence[CsvRow]) -> int | None:
    """Find the header: the first row that is about as wide as the table. Titles and notes above it are narrower."""
    wide = list(islice(((n, row) for n, row in enumerate(rows) if row.filled > 1), _ROWS_TO_JUDGE_BY))
    if not wide:
        return None
    width = median_high(row.filled for _, row in wide)
    return next(position for position, row in wide if 3 * row.filled >= 2 * width)


def _by_column(columns: Sequence[str], cells: Sequence[str]) -> dict[str, Any]:
    texts = [unguarded(cell) if "'" in cell else cell for cell in cells]
    return dict.fromkeys(columns, "") | dict(zip(columns, texts, strict=False))


def _parts(cell: str) -> list[str]:
    """Split a cell at the usual separators of options."""
    return [part.strip() for part in re.split(r"[|;\n]", cell)]


def _lines(text: str) -> Iterator[str]:
    # StringIO would copy the text, at four bytes for each character.
    return (line[0] for line in _LINE.finditer(text))


def _rows(text: str, dialect: Dialect, name: str) -> Iterator[CsvRow]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for each in _lines(text):
            taken.append(each)
            yield each

    line = 1
    try:
        for cells in dialect.rows(lines()):
            whole = "".join(taken)
            spelled = whole.rstrip("\r\n")
            yield CsvRow(line, spelled, whole[len(spelled) :], cells)
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        cause = "a quoted cell in this row is not closed. Double the quotes inside a cell. Was the file cut short?"
        raise BadFile(name, cause, line=line) from error


def _dialect_of(text: str, name: str) -> Dialect:
    """Choose the dialect that gives most rows the header's number of cells."""
    # csv.Sniffer takes the commas of a cell such as ['dog', 'cat'] for the delimiter, and gives up on short rows.
    start = text[: 2**20]
    declared = re.match(r'"?sep=(.)"?[\r\n]', start, re.IGNORECASE)

    def fit(dialect: Dialect) -> tuple[int, int]:
        rows: list[CsvRow] = []
        with suppress(BadFile):
            rows.extend(islice(_rows(start, dialect, ""), 4 * _ROWS_TO_JUDGE_BY))
        position = header_position(rows)
        if position is None:
            return 0, 0
        header = rows[position]
        # Commas in the questions of a file with semicolons are regular enough, but its header has none.
        if any(row.filled and len(row.text) > 20 and _splits_better(row, header) for row in rows[:position]):
            return 0, 1
        return sum(header.extent >= row.extent and row.filled > 1 for row in rows[position:]), header.filled

    def padded(delimiter: str) -> Dialect:
        line = next((line for line in start.splitlines() if line.count(delimiter) > 1), "")
        return Dialect(delimiter, 0 < line.count(delimiter) == line.count(f"{delimiter} "))

    usable = declared and declared[1] not in '" \r\n\0'
    options = [padded(delimiter) for delimiter in (declared[1] if declared and usable else _DELIMITERS)]
    require_within_limits(name, cells=max(map(text.count, [*(each.delimiter for each in options), *"\r\n"])))
    best = max(options, key=lambda dialect: (score := fit(dialect))[0] * score[1] + score[1])
    if best.delimiter == "\t" and not _is_readable(text, best) and _is_rectangular(text):
        return Dialect("\t", has_quoting=False)
    return best


def _splits_better(row: CsvRow, header: CsvRow) -> bool:
    return any(row.cells[0].count(delimiter) >= max(header.filled, 2) for delimiter in _DELIMITERS)


def _is_readable(text: str, dialect: Dialect) -> bool:
    try:
        return all(True for _ in _rows(text, dialect, ""))
    except BadFile:
        return False


def _is_rectangular(text: str) -> bool:
    """Tell whether every line has the same number of tabs. Many programs write TSV with no quoting at all."""
    return len({line.count("\t") for line in _lines(text) if line.strip()}) == 1
