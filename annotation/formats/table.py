"""Any table, read through a mapping of its columns."""

import json
from collections.abc import Mapping, Sequence, Set
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile, zip_longest
from typing import Any, Self

from annotation.domain.errors import BadRecord, Refusal
from annotation.domain.findings import RequiredPart
from annotation.domain.item import Content, Media, Option, SourceItem, Turn, source_option_id
from annotation.domain.languages import clean_language
from annotation.domain.text import letter
from annotation.formats.base import Format, Languages, Place
from annotation.formats.choices import Choices, KeyStyle
from annotation.formats.lists import json_in, list_in, respelled
from annotation.formats.media_cells import read_media, write_media
from annotation.formats.second_keys import contradiction, key_fields
from annotation.formats.values import as_reference, as_tags, changed_tags, is_blank, text_or_blank, typed_like


@dataclass(frozen=True)
class ColumnMap:
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The columns of each field in `mapping.COLUMN_FIELDS`, such as id, question and options."""
    key: str = KeyStyle.TEXT.value
    separator: str = ""
    """The text between the options of one cell, where that cell is not a list."""
    tags: list[str] = field(default_factory=list)
    chosen: dict[str, list[str]] = field(default_factory=dict)
    """The columns that a person chose against the proposal. They hold for a new version too."""
    second_keys: dict[str, str] = field(default_factory=dict)
    """How each column of the field second-answer writes the key."""
    is_key_confirmed: bool = False
    """`key` was chosen knowing that "2" may mean the option "Two" or "C.2", which release 0.1.0 did not see."""

    def of(self, name: str) -> list[str]:
        return self.columns.get(name, [])


class TableFormat(Format):
    name = "table"
    title = "Table"
    holds = "what its columns do, and a key must read back as the same option"
    required = ()

    def __init__(self, mapping: ColumnMap | None = None) -> None:
        self.mapping = mapping or ColumnMap()

    def recognises(self, fields: Set[str]) -> bool:
        return False

    def mapping_pairs(self) -> list[str]:
        mapping = self.mapping
        pairs = [f"{name}={column}" for name, named in sorted(mapping.chosen.items()) for column in named or [""]]
        # A part of the rows may not show where numbers start, or what separates the options.
        pairs += [f"key={mapping.key}"] * (mapping.key in (KeyStyle.FROM_0, KeyStyle.FROM_1))
        return pairs + ["separator=" + mapping.separator.replace("\n", "\\n")] * bool(mapping.separator)

    def settings(self) -> dict[str, Any]:
        return asdict(self.mapping)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return type(self)(ColumnMap(**settings))

    def has_id(self, record: Mapping[str, Any]) -> bool:
        return bool(self.mapping.of("id"))

    def read(self, record: Mapping[str, Any], place: Place) -> SourceItem:
        choices = self.choices(record)
        pictures = self._option_media(record)
        options = tuple(
            Option(source_option_id(position), text, pictures[position] if position < len(pictures) else ())
            for position, text in enumerate(choices.texts)
        )
        reference = "" if options else as_reference(self._cell(record, "reference"), "the reference answer")
        key = (None, None) if reference else self._key(record, choices, options)
        tags = as_tags({name: record.get(name) for name in self.mapping.tags if not is_blank(record.get(name))})
        item_id, group = (text_or_blank(self._cell(record, name), f"the {name}").strip() for name in ("id", "group"))
        return SourceItem(
            id=item_id if self.has_id(record) else str(place.row + 1),
            content=Content(self._turns(record), options, *key, tags, reference),
            language=self._language(record),
            group=group,
        )

    def choices(self, record: Mapping[str, Any]) -> Choices:
        """Read a record's options, with an empty text for each option that is only media."""
        choices = Choices.read(
            self._spread(record, "options"), "each option", keeps_tight_labels=self.keeps_tight_labels
        )
        lacking = max(len(self._option_media(record)) - len(choices.texts), 0)
        return replace(choices, cells=choices.cells + ("",) * lacking, texts=choices.texts + ("",) * lacking)

    def fields(self, content: Content, record: Mapping[str, Any]) -> dict[str, Any]:
        choices, mapping = self.choices(record), self.mapping
        fields = changed_tags({name: text for name, text in content.tags.items() if name in mapping.tags}, record)
        for (question, clips), turn in zip(self._turn_columns(record), content.turns, strict=False):
            fields[question] = typed_like(record.get(question), turn.text)
            remaining = list(turn.media)
            counts = [len(read_media(record.get(column), "")) for column in clips]
            if 0 in counts and len(remaining) > sum(counts):
                counts[counts.index(0)] = len(remaining) - sum(counts)
            for column, had in zip(clips, counts, strict=True):
                count = len(remaining) if column == clips[-1] else had
                fields[column], remaining = write_media(remaining[:count], record.get(column)), remaining[count:]
        cells = self._spread(record, "option-media")
        sources = {source_option_id(position): cell for position, cell in enumerate(cells)}
        pictures = [write_media(option.media, sources.get(option.id), cells) for option in content.options]
        fields |= self._gathered(record, "option-media", pictures)
        fields |= self._gathered(record, "options", choices.write(content.options))
        styles = dict.fromkeys(mapping.of("answer"), mapping.key) | mapping.second_keys
        fields |= key_fields(styles, content, record, choices)
        for column in mapping.of("reference") if content.reference or not content.options else ():
            fields[column] = typed_like(record.get(column), content.reference)
        return fields

    def left_out_on_purpose(self, record: Mapping[str, Any]) -> Set[RequiredPart]:
        return (
            {RequiredPart.CLIP}
            if all(read_media(record.get(column), "") for column in self.mapping.of("media"))
            else set()
        )

    def place_of_blank_clip(self, record: Mapping[str, Any]) -> int:
        [(_, clips), *_] = self._turn_columns(record)
        return sum(takewhile(bool, (len(read_media(record.get(column), "")) for column in clips)))

    def language_fields(self, languages: Languages, record: Mapping[str, Any]) -> dict[str, Any]:
        return dict.fromkeys(self.mapping.of("language") if languages.written_in else (), languages.written_in)

    def _key(
        self, record: Mapping[str, Any], choices: Choices, options: Sequence[Option]
    ) -> tuple[str | None, str | None]:
        """Read the key. Where a second column contradicts it, neither is taken."""
        key, stray = choices.read_key(self._cell(record, "answer"), KeyStyle(self.mapping.key), "the answer")
        two_keys = contradiction(
            self.mapping.second_keys, record, "".join(self.mapping.of("answer")), key, choices, options
        )
        return (None, two_keys) if two_keys else (key, stray)

    def _language(self, record: Mapping[str, Any]) -> str:
        cell = self._cell(record, "language")
        try:
            return "" if is_blank(cell) else clean_language(str(cell))
        except Refusal as error:
            raise BadRecord(
                f"{str(cell)[:80]!r} in the column {self.mapping.of('language')[0]!r} is not a language code such as "
                "en, de or zh-Hans. Correct it, or keep the column as a tag (--map language=)."
            ) from error

    def _cell(self, record: Mapping[str, Any], name: str) -> Any:
        return next((record.get(column) for column in self.mapping.of(name)), None)

    def _turn_columns(self, record: Mapping[str, Any]) -> list[tuple[str, list[str]]]:
        """Return the question and media columns of each non-empty turn.

        Media that does not pair up goes to the first.
        """
        questions, media = self.mapping.of("question"), self.mapping.of("media")
        if len(questions) == len(media):
            turns = [(question, [column]) for question, column in zip(questions, media, strict=True)]
        else:
            turns = [(question, [] if number else media) for number, question in enumerate(questions)]
        said = [turn for turn in turns if not all(is_blank(record.get(column)) for column in (turn[0], *turn[1]))]
        return said or turns[:1]

    def _turns(self, record: Mapping[str, Any]) -> tuple[Turn, ...]:
        return tuple(
            Turn(
                text_or_blank(record.get(question), repr(question)),
                tuple(media for column in clips for media in read_media(record.get(column), repr(column))),
            )
            for question, clips in self._turn_columns(record)
        )

    def _option_media(self, record: Mapping[str, Any]) -> list[tuple[Media, ...]]:
        return [read_media(cell, "an option's media") for cell in self._spread(record, "option-media")]

    def _spread(self, record: Mapping[str, Any], name: str) -> list[Any]:
        """Return one cell for each option, whether they have a column each or share one."""
        columns = self.mapping.of(name)
        cells = [record.get(column) for column in columns]
        if len(columns) == 1 and not is_blank(cells[0]):
            members = members_of(cells[0], self.mapping.separator)
            if members is None:
                raise BadRecord(
                    f'{columns[0]!r} must be a list, such as ["a", "b"] or a|b. '
                    "For another separator, or a column for each option, change the mapping."
                )
            return members
        while cells and is_blank(cells[-1]):
            cells.pop()
        return cells

    def _gathered(self, record: Mapping[str, Any], name: str, cells: Sequence[Any]) -> dict[str, Any]:
        columns = self.mapping.of(name)
        if len(columns) == 1:
            return {columns[0]: joined(cells, record.get(columns[0]), self.mapping.separator)}
        if columns and not all(map(is_blank, cells[len(columns) :])):
            raise BadRecord(f"the file has columns for {len(columns)} options.")
        return dict(zip_longest(columns, cells[: len(columns)]))


def members_of(cell: Any, separator: str = "") -> list[Any] | None:
    """Return the options in one cell: a list, an object whose names are A, B, C, or text with a separator."""
    members = list_in(cell)
    if members is not None:
        return members
    lettered = cell if isinstance(cell, dict) else json_in(cell)
    if isinstance(lettered, dict):
        by_letter = {name.upper(): value for name, value in lettered.items() if value is not None}
        letters = [letter(position) for position in range(len(by_letter))]
        return [by_letter[name] for name in letters] if by_letter.keys() == set(letters) else None
    if separator and isinstance(cell, str):
        return [member.strip() for member in cell.strip().split(separator)]
    return None


def joined(cells: Sequence[Any], source: Any, separator: str) -> Any:
    lettered = source if isinstance(source, dict) else json_in(source)
    if isinstance(lettered, dict):
        case = str.lower if "a" in lettered else str.upper
        unused = {name: None for name, value in lettered.items() if value is None}
        written = {case(letter(position)): cell for position, cell in enumerate(cells)}
        written |= {name: None for name in unused if name not in written}
        return written if isinstance(source, dict) else json.dumps(written, ensure_ascii=False)
    if not separator or list_in(source) is not None:
        return respelled(cells, "[]" if source == "" else source)
    texts = [text_or_blank(cell, "") for cell in cells]
    if any(separator in text for text in texts):
        raise BadRecord(f"{separator!r} separates the options, so none can have it in its text.")
    spellings = (f" {separator} ", f"{separator} ", f"\r{separator}")
    return next((each for each in spellings if each in str(source)), separator).join(texts)


FORMAT = TableFormat()
