"""Tables of results, written as Markdown and CSV. Text stays text in both."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotation.domain.figures import coefficient, percent
from annotation.files.formulas import guarded

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!]")


class Figure(NamedTuple):
    value: float | None
    low: float | None
    high: float | None
    n: int | None
    reason: str = ""
    is_share: bool = False

    def __str__(self) -> str:
        shown = percent if self.is_share else coefficient
        if self.value is None:
            return "undefined"
        if self.low is None or self.high is None:
            return shown(self.value)
        return f"{shown(self.value)} [{shown(self.low)}, {shown(self.high)}]"


Cell = str | int | float | Figure | None


@dataclass(frozen=True)
class Table:
    name: str
    """The name that the table's files get."""
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def full_caption(self) -> str:
        """The caption, with the reason for every figure that lacks a value or an interval."""
        reasons = dict.fromkeys(cell.reason for row in self.rows for cell in row if isinstance(cell, Figure))
        return " ".join(filter(None, [self.caption, *reasons]))

    def is_text(self, column: int) -> bool:
        return any(isinstance(row[column], str) for row in self.rows)


def shown(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:,.1f}"
    return "–" if cell is None else " ".join(str(cell).split())


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def to_markdown(table: Table) -> str:
    def line(cells: Iterable[Cell]) -> str:
        return f"| {' | '.join(markdown_text(c) if isinstance(c, str) else shown(c) for c in cells)} |\n"

    rule = "".join("|---" if table.is_text(column) else "|--:" for column in range(len(table.headings))) + "|\n"
    return f"{markdown_text(table.full_caption)}\n\n{line(table.headings)}{rule}{''.join(map(line, table.rows))}"


def to_csv(table: Table) -> str:
    """Write a table as CSV. A figure takes five columns, at full precision."""
    has_figures = [any(isinstance(row[n], Figure) for row in table.rows) for n in range(len(table.headings))]
    parts = [("", " low", " high", " n", " note") if wide else ("",) for wide in has_figures]
    rows: list[list[object]] = [[heading + part for n, heading in enumerate(table.headings) for part in parts[n]]]
    for row in table.rows:
        rows.append([])
        for cell, wide in zip(row, has_figures, strict=True):
            rows[-1] += cell[:5] if isinstance(cell, Figure) else [cell, *[None] * 4 * wide]
    return inert_csv(rows)


def inert_csv(rows: Iterable[Iterable[object]]) -> str:
    """Write rows as CSV, with an apostrophe before formulas. Quotes keep a semicolon from starting a cell."""
    output = io.StringIO()
    inert = ([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(output, quoting=csv.QUOTE_NONNUMERIC).writerows(inert)
    return output.getvalue()
