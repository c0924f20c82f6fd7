"""Read one sheet of an Excel workbook, as the CSV that an export gives back."""

import datetime
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING
from xml.parsers.expat import ExpatError

from annotation.domain.errors import BadFile
from annotation.domain.text import counted
from annotation.files.csv_records import CsvRow, Dialect, header_position, read_rows
from annotation.files.formulas import guarded
from annotation.files.records import RecordFile
from annotation.files.workbook_sizes import Sizes

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Sheet = dict[int, list[object]]
"""The cells of each row that has any, by the row's number."""
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
_DAMAGED = "it cannot be read as a workbook ({}). Save it again as xlsx or CSV."


def is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False


def read_workbook(path: Path, name: str, sheet: str = "", *, is_sparse: bool, max_rows: int) -> RecordFile:
    sheets = _sheets(path, name, sheet, max_rows)
    tables = {title: rows for title, cells in sheets.items() if header_position(rows := _as_rows(cells)) is not None}
    if not sheet:
        roomy = [title for title, rows in tables.items() if sum(row.filled > 2 for row in rows) > 1] or list(tables)
        if len(roomy) > 1:
            raise BadFile(name, f"it has several sheets with a table: {', '.join(roomy)}. Name one (--sheet).")
        sheet = next(iter(roomy), "")
    if sheet not in tables:
        others = f" named {sheet!r}. Choose from: {', '.join(tables)}" if tables else f" named {sheet!r}" * bool(sheet)
        raise BadFile(name, f"it has no sheet with a table{others}.")
    records, layout = read_rows(tables[sheet], Dialect(), name, unit="row", is_sparse=is_sparse)
    dates = [(row, cell) for row, cells in sheets[sheet].items() for cell in cells if _is_date(cell)]
    notes = [
        f"{name} has {counted(len(dates), 'cell')} with a date or time, such as {_as_text(cell)} in row {row}. "
        "If that was typed as something else, such as 3/4, format the column as text and type it again."
        for row, cell in dates[:1]
    ]
    return RecordFile(str(Path(name).with_suffix(".csv")), records, layout, "row", tuple(notes))


def _sheets(path: Path, name: str, wanted: str, max_rows: int) -> dict[str, Sheet]:
    """Read the wanted sheet if there is one of that name, and otherwise every visible sheet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(prefix="earmark-") as folder:
            sizes = Sizes(archive, name, max_rows)
            sizes.check()
            # The reader goes by the suffix. Without one it would also try formats that have not been measured.
            (link := Path(folder, "book.xlsx")).symlink_to(path.resolve())
            with CalamineWorkbook.from_path(link) as workbook:
                titles = [
                    each.name
                    for each in workbook.sheets_metadata
                    if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
                ]
                titles = [wanted] if wanted in titles else titles
                sizes.check_sheets(set(titles))
                return {title: _filled_rows(workbook.get_sheet_by_name(title)) for title in titles}
    except (CalamineError, ExpatError, *_ZIP_ERRORS) as error:
        raise BadFile(name, _DAMAGED.format(error)) from error
    except BaseException as error:
        # The reader is Rust, whose panics are no Exception and have no class to import.
        if type(error).__name__ != "PanicException":
            raise
        raise BadFile(name, _DAMAGED.format(error)) from error


def _filled_rows(sheet: "CalamineSheet") -> Sheet:
    if sheet.start is None:
        return {}
    # The reader gives the empty rows above the first cell, but not the empty columns to its left.
    margin = [""] * sheet.start[1]
    return {line: [*margin, *row] for line, row in enumerate(sheet.iter_rows(), 1) if row.count("") < len(row)}


def _as_rows(sheet: Sheet) -> list[CsvRow]:
    texts = ((line, [_as_text(cell) for cell in cells]) for line, cells in sheet.items())
    spell = Dialect().spell
    return [CsvRow(line, ",".join(cell and spell(cell) for cell in cells), "\r\n", cells) for line, cells in texts]


def _is_date(cell: object) -> bool:
    return isinstance(cell, datetime.date | datetime.time | datetime.timedelta)


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        # Excel shows fifteen digits.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    # It is text here, and must still be text in the CSV that an export gives.
    return guarded(cell) if isinstance(cell, str) and cell.startswith("=") else str(cell)
