"""Measure a workbook from its XML before it is read.

The reader fills each sheet's whole rectangle, and copies a shared string into every cell that names it. So a file of a
few kB can take all memory, and the reader, being Rust, would then end the process.
"""

import re
import zipfile
from array import array
from collections.abc import Callable, Collection
from functools import lru_cache
from xml.parsers import expat

from annotation.domain.errors import BadFile
from annotation.files.limits import MAX_CELLS, MAX_DATA_BYTES, require_within_limits

_CHUNK_BYTES = 2**23
_MAX_DEPTH = 100
_CONTROLS_AS_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)
_REFERENCE = re.compile(r"\$?([A-Za-z]{1,7})\$?([0-9]{1,10})")
_Start = Callable[[str, dict[str, str]], None]
_End = Callable[[str, str], None]


class Sizes:
    """Running totals for one workbook, which is refused as soon as one passes its limit."""

    def __init__(self, archive: zipfile.ZipFile, name: str, max_rows: int) -> None:
        self._archive, self._name, self._max_rows = archive, name, max_rows
        self._members = [member for member in archive.infolist() if not member.filename.startswith("xl/media/")]
        self._by_name: dict[str, list[zipfile.ZipInfo]] = {}
        for member in archive.infolist():
            self._by_name.setdefault(_file_name(member.filename), []).append(member)
        self._shared = array("q")
        self._cells = self._text = self._xml = 0
        require_within_limits(name, size=sum(member.file_size for member in self._members))

    def check(self) -> None:
        """Measure all but the sheets. Raises ValueError, ExpatError or an error of zipfile for a damaged file."""
        if not self._named("workbook.xml"):
            raise ValueError("it is not in Excel's xlsx format")
        for member in self._members:
            # Reading to the end checks the CRC, which the reader does not.
            with self._archive.open(member) as file:
                while file.read(_CHUNK_BYTES):
                    pass
        self._parse("sharedstrings.xml", self._start_shared, self._add_to_shared)

    def check_sheets(self, titles: Collection[str]) -> None:
        """Measure the sheets that are about to be read."""
        links: list[str] = []
        targets: dict[str, str] = {}

        def start(tag: str, attributes: dict[str, str]) -> None:
            if tag == "sheet" and attributes.get("name") in titles:
                links.extend(value for key, value in attributes.items() if _local(key) == "id")
            elif tag == "Relationship":
                targets[attributes.get("Id", "")] = attributes.get("Target", "")

        self._parse("workbook.xml", start)
        self._parse("workbook.xml.rels", start)
        if len(links) < len(titles):
            raise ValueError("a sheet's name is malformed")
        for link in links:
            self._check_sheet(targets.get(link, ""))

    def _start_shared(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "si":
            self._shared.append(0)
            require_within_limits(self._name, cells=len(self._shared))

    def _add_to_shared(self, tag: str, text: str) -> None:
        if self._shared:
            self._shared[-1] += len(text.encode())

    def _check_sheet(self, part: str) -> None:
        # A row or cell that does not say where it is follows the one before.
        row = column = height = width = filled_rows = 0
        is_shared = False

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column, height, width, filled_rows, is_shared
            if tag == "c":
                column, is_shared = column + 1, attributes.get("t") == "s"
                if found := _REFERENCE.fullmatch(attributes.get("r", "")):
                    column, row = _column_number(found[1]), int(found[2])
            elif tag == "row":
                row, column = int(attributes.get("r", "")[:10] or row + 1), 0
            elif tag in ("v", "is") and (row > height or column > width):
                filled_rows += row > height
                height, width = max(row, height), max(column, width)
                if self._cells + height * width > MAX_CELLS:
                    cause = f"it spans over {MAX_CELLS:,} cells. Delete the cells and sheets outside its table."
                    raise BadFile(self._name, cause)
                require_within_limits(self._name, rows=filled_rows - 1, max_rows=self._max_rows)

        def end(tag: str, text: str) -> None:
            if tag == "v" and is_shared:
                number = int(text) if text.isdecimal() and len(text) < 20 else 0
                self._text += self._shared[number] if number < len(self._shared) else 0
                if self._text > MAX_DATA_BYTES:
                    require_within_limits(self._name, size=self._text)

        self._parse(part, start, end)
        self._cells += height * width

    def _named(self, part: str) -> list[zipfile.ZipInfo]:
        """Return the members with this part's file name. Writers differ in its folder and its letter case."""
        return self._by_name.get(_file_name(part), [])

    def _parse(self, part: str, start: _Start, end: _End = lambda tag, text: None) -> None:
        """Stream a part's XML. `end` gets the text since the last tag."""
        depth, pieces = 0, list[str]()

        def opened(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            if (depth := depth + 1) > _MAX_DEPTH:
                raise ValueError("its XML is nested too deeply")
            pieces.clear()
            start(_local(tag), attributes)

        def closed(tag: str) -> None:
            nonlocal depth
            depth -= 1
            end(_local(tag), "".join(pieces))
            pieces.clear()

        for member in self._named(part):
            self._xml += member.file_size
            require_within_limits(self._name, size=self._xml)
            parser = expat.ParserCreate()
            parser.buffer_text, parser.StartDoctypeDeclHandler = True, _refuse_doctype
            parser.StartElementHandler, parser.EndElementHandler = opened, closed
            parser.CharacterDataHandler = pieces.append
            with self._archive.open(member) as file:
                while chunk := file.read(_CHUNK_BYTES):
                    # XML forbids control characters, but some writers leave them in, and the reader takes them.
                    parser.Parse(chunk.translate(_CONTROLS_AS_SPACES))
            parser.Parse(b"", True)


def _refuse_doctype(*declaration: object) -> None:
    raise ValueError("its XML declares a document type")


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].lower()


@lru_cache(1000)
def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


@lru_cache(20_000)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * int(26**place) for place, letter in enumerate(reversed(letters.upper())))
