"""One sheet of an Excel workbook, as the CSV that an export gives back."""

import datetime
import re
import zipfile
import zlib
from pathlib import Path

from annotation.domain.errors import BadFile
from annotation.domain.text import counted
from annotation.files.csv_records import Dialect, Row, header_position, read_rows
from annotation.files.limits import MAX_DATA_BYTES, TOO_LARGE
from annotation.files.records import RecordFile

MAX_CELLS = 20_000_000
_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["']""")
_DAMAGED = "it cannot be read as a workbook ({}). Save it again as xlsx or CSV."


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False


def read_workbook(path: Path, name: str, sheet: str = "", *, is_sparse: bool = False) -> RecordFile:
    sheets = _sheets(path, name)
    tables = {title: rows for title, cells in sheets.items() if header_position(rows := _as_rows(cells)) is not None}
    if not sheet:
        roomy = [title for title, rows in tables.items() if sum(row.filled > 2 for row in rows) > 1] or list(tables)
        if len(roomy) > 1:
            raise BadFile(name, f"it has several sheets with a table: {', '.join(roomy)}. Name one (--sheet).")
        sheet = next(iter(roomy), "")
    if sheet not in tables:
        others = f" named {sheet!r}. Choose from: {', '.join(tables)}" if tables else ""
        raise BadFile(name, f"it has no sheet with a table{others}.")
    records, layout = read_rows(tables[sheet], Dialect(), name, unit="row", is_sparse=is_sparse)
    dates = [(row, cell) for row, cells in enumerate(sheets[sheet], 1) for cell in cells if _is_date(cell)]
    notes = [
        f"{name} has {counted(len(dates), 'cell')} with a date or time, such as {_as_text(cell)} in row {row}. "
        "If that was typed as something else, such as 3/4, format the column as text and type it again."
        for row, cell in dates[:1]
    ]
    return RecordFile(str(Path(name).with_suffix(".csv")), records, layout, "row", tuple(notes))


def _sheets(path: Path, name: str) -> dict[str, list[list[object]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _require_modest(path, name)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return {
                each.name: [list(row) for row in workbook.get_sheet_by_name(each.name).to_python(skip_empty_area=False)]
                for each in workbook.sheets_metadata
                if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise BadFile(name, _DAMAGED.format(error)) from error
    except BaseException as error:
        # The reader is Rust, whose panics are no Exception and have no class to import.
        if type(error).__name__ != "PanicException":
            raise
        raise BadFile(name, _DAMAGED.format(error)) from error


def _require_modest(path: Path, name: str) -> None:
    """The reader fills a sheet's whole rectangle, so one far cell could take all memory. This checks the CRCs too."""
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.filename.startswith("xl/media/")]
        if sum(member.file_size for member in members) > MAX_DATA_BYTES:
            raise BadFile(name, TOO_LARGE)
        for member in members:
            columns, rows = set(), 0
            for cell in _CELL.finditer(archive.read(member)):
                columns.add(cell[1].upper())
                rows = max(rows, int(cell[2]))
            if rows * max(map(_column_number, columns), default=0) > MAX_CELLS:
                raise BadFile(name, f"a sheet spans over {MAX_CELLS:,} cells. Delete the cells outside its table.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(letters)))


def _as_rows(sheet: list[list[object]]) -> list[Row]:
    texts = [[_as_text(cell) for cell in cells] for cells in sheet]
    return [Row(line, ",".join(map(Dialect().spell, cells)), "\r\n", cells) for line, cells in enumerate(texts, 1)]


def _is_date(cell: object) -> bool:
    return isinstance(cell, datetime.date | datetime.time | datetime.timedelta)


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        # Excel shows fifteen digits.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    return str(cell)
