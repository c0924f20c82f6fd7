"""What is known of a table while its columns are being proposed."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.files.media_paths import type_by_name
from annotation.formats import headings
from annotation.formats.key_columns import Rows
from annotation.formats.lists import members_of
from annotation.formats.media_cells import read_media
from annotation.formats.parts.column_maps import COLUMN_FIELDS, ColumnMap
from annotation.formats.values import is_blank

CELLS_TO_JUDGE_BY = 200
_SEPARATORS = ("\n", "|", ";")
# Inside an object, these names may as well describe the clip or its source.
_ONLY_AT_THE_TOP = ("group", "language")

CountFiles = Callable[[Sequence[str]], int]
"""A function that tells for how many of these names there is a media file."""


class Survey:
    def __init__(self, rows: Rows, columns: Sequence[str], fixed: Mapping[str, list[str]], options_from: str) -> None:
        self.rows, self.columns, self.fixed = rows, columns, fixed
        self.sample = rows[:: len(rows) // CELLS_TO_JUDGE_BY + 1]
        self.cells = {c: [row[c] for row in rows if not is_blank(row.get(c))] for c in columns}
        self.media = {column: kind for column in columns if (kind := self._media_type(column))}
        self.found = {field: list(fixed.get(field, [])) for field in COLUMN_FIELDS}
        self.options_from = options_from
        self.yes_no: list[str] = []
        self.doubts: dict[str, str] = {}

    @property
    def has_options(self) -> bool:
        return bool(self.options_from or any(self.found[f] for f in ("options", "option-media", "distractors")))

    def free(self) -> list[str]:
        taken = {column for columns in self.found.values() for column in columns}
        return [column for column in self.columns if column not in taken]

    def free_texts(self) -> list[str]:
        return [column for column in self.free() if column not in self.media]

    def named(self, field: str, columns: Sequence[str]) -> list[str]:
        """Return the columns whose names say that they hold a field. A dotted name counts where no other does."""
        if (found := headings.named_for(field, columns)) or field in _ONLY_AT_THE_TOP:
            return found
        inner = [
            c for c in columns if re.search(r"\w\.\w", c) and (field != "answer" or not headings.may_be_a_guess(c))
        ]
        ends = headings.named_for(field, [column.rpartition(".")[2] for column in inner])
        return [column for column in inner if column.rpartition(".")[2] in ends]

    def ask(self, field: str, question: str) -> None:
        self.doubts.setdefault(field, f"{question} (--map {field}=COLUMN)")

    def pick(self, field: str, candidates: Sequence[str]) -> None:
        if field not in self.fixed:
            self.found[field] = list(candidates[:1])
            if len(candidates) > 1:
                self.ask(field, f"Which is the {field}: {' or '.join(map(repr, candidates))}?")

    def separator(self, known: str = "") -> str:
        lists = (self.found[field] for field in ("options", "option-media", "distractors"))
        single = [columns[0] for columns in lists if len(columns) == 1]
        texts = [cell for c in single for cell in self.cells[c] if isinstance(cell, str) and not is_listed(cell)]
        # An item may have a single distractor.
        least = 1 + len(texts) // 2 if self.found["distractors"] else max(len(texts), 1)
        marks = filter(None, (known, *_SEPARATORS))
        return next((mark for mark in marks if sum(mark in text.strip() for text in texts) >= least), "")

    def so_far(self) -> ColumnMap:
        return ColumnMap(self.found, "", self.separator(), options_from=self.options_from, yes_no=self.yes_no)

    def _media_type(self, column: str) -> str:
        """Return the type of media in a column, or an empty string unless most of its cells are media."""
        kinds = []
        for cell in self.cells[column][:CELLS_TO_JUDGE_BY]:
            try:
                members = (members_of(cell) if isinstance(cell, dict) else None) or cell
                kinds.append(next((type_by_name(media.path) for media in read_media(members, "")), ""))
            except BadRecord:
                kinds.append("")
        media = [kind for kind in kinds if kind]
        is_id = bool(headings.named_for("id", [column]))
        return media[0] if 2 * len(media) > len(kinds) and not is_id else ""


def is_listed(cell: Any) -> bool:
    try:
        return members_of(cell) is not None
    except BadRecord:
        return True
