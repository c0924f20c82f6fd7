"""Text options, the labels that some files put before them, and the ways a key can name one."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from annotation.domain.item import SEVERAL_KEYS, TWO_KEYS, Content, Option, source_option_id
from annotation.domain.text import comparable, letter
from annotation.formats.lists import list_in, respelled
from annotation.formats.parts.labels import Label, label_at, labels_of
from annotation.formats.symbols import as_number, numbers_for, position_by_symbol
from annotation.formats.values import is_missing, text_or_blank, typed_like

_LETTER = re.compile(r"(\s*(?:option|choice|answer)?[\s_]*[(\[]?)([a-z])([)\].:]?\s*)", re.IGNORECASE)
_NUMBER = re.compile(r"\s*\(?([0-9]{1,4})(?:[.,]0*)?\)?\s*")
_BETWEEN_KEYS = re.compile(r"\s*(?:[,;|/&+、，；]\s*(?:and\s)?|\sand\s)\s*")
_KEYS_IN_A_ROW = re.compile(r"[A-Z](?: ?[A-Z])+|[a-z](?: [a-z])+|\d(?: \d)+")
SecondKeys = Mapping[str, str]
"""The KeyStyle of each field in which a record gives its key a second time, such as a letter beside a text."""


class KeyStyle(StrEnum):
    TEXT = "text"
    LETTER = "letter"
    FROM_0 = "from-0"
    FROM_1 = "from-1"

    @property
    def label(self) -> str:
        labels = {"text": "an option's text", "letter": "a letter, A for the first option"}
        return labels.get(self, f"a number, {self[-1]} for the first option")


@dataclass(frozen=True)
class Choices:
    cells: tuple[Any, ...]
    texts: tuple[str, ...]
    """The options' texts, without their labels."""
    labels: tuple[Label, ...] = ()
    """The label of each option, where every option starts with its letter or number."""
    is_implied: bool = False
    """Whether the file does not list the options, since they are yes and no."""

    @classmethod
    def read(
        cls, cells: Sequence[Any], what: str, *, keeps_tight_labels: bool = False, is_labelled: bool = False
    ) -> Self:
        texts = tuple([text_or_blank(cell, what) for cell in cells])
        labels = labels_of(texts, is_labelled=is_labelled)
        if keeps_tight_labels and not all(each.is_usual and each.at(0) == labels[0].at(0) for each in labels):
            labels = ()
        if labels:
            texts = tuple(map(str.removeprefix, texts, map(str, labels)))
        return cls(tuple(cells), texts, labels)

    def options(self) -> tuple[Option, ...]:
        return tuple(map(Option, map(source_option_id, range(len(self.texts))), self.texts))

    def write(self, options: Sequence[Option]) -> list[Any]:
        if self.labels:
            as_read = dict(zip(enumerate(self.texts), self.cells, strict=True))
            return [
                as_read.get((position, option.text)) or self._label_at(position) + option.text
                for position, option in enumerate(options)
            ]
        # An option that still says the same keeps its JSON type.
        kept = dict(zip(self.texts, self.cells, strict=True))
        like = self.cells[0] if self.cells else ""
        return [kept[option.text] if option.text in kept else typed_like(like, option.text) for option in options]

    def position_of(self, answer: str, style: KeyStyle, *, by_symbol: bool = True) -> int | None:
        """Find the option that a key names. With `by_symbol`, the text "2" also names the option "Two times"."""
        if style == KeyStyle.TEXT:
            position = self._position_saying(answer)
            if position is not None or not by_symbol:
                return position
            alike = [n for n, text in enumerate(self.texts) if _as_typed(text) == _as_typed(answer)]
            return alike[0] if len(alike) == 1 else position_by_symbol(answer, self.texts)
        plain = unicodedata.normalize("NFKC", answer)
        if style == KeyStyle.LETTER:
            found = _LETTER.fullmatch(plain)
            position = ord(found[2].upper()[0]) - ord("A") if found else -1
        else:
            found = _NUMBER.fullmatch(plain)
            position = int(found[1]) - (style == KeyStyle.FROM_1) if found else -1
        return position if 0 <= position < len(self.texts) else None

    def positions_of(self, cell: Any, style: KeyStyle, *, by_symbol: bool = True) -> list[int]:
        """Find the options that a cell names: one, or several as in "A,C". Return none unless each is an option."""
        if not isinstance(cell, list):
            answer = text_or_blank(cell, "the answer")
            if not answer.strip():
                return []
            if (position := self.position_of(answer, style, by_symbol=by_symbol)) is not None:
                return [position]
        members = (text_or_blank(member, "each answer") for member in _keys_in(cell))
        positions = [self.position_of(member, style, by_symbol=by_symbol) for member in members]
        return [] if None in positions else [position for position in dict.fromkeys(positions) if position is not None]

    def read_key(self, cell: Any, style: KeyStyle, what: str) -> tuple[str | None, str | None]:
        """Return the key's option id and the stray key, of which one is None. Both are None for a withheld key."""
        answer = key_text(cell, what)
        positions = self.positions_of(cell, style)
        if len(positions) == 1:
            return source_option_id(positions[0]), None
        return None, SEVERAL_KEYS * bool(positions) + answer if answer.strip() else None

    def write_key(self, content: Content, style: KeyStyle, source: Any) -> Any:
        named = self.positions_of(source, style) if isinstance(source, list | str) else []
        is_list = isinstance(source, list) or (bool(named) and self.position_of(source, style) is None)
        if not is_list:
            return self._one_key(content, style, source)
        # Each of several keys follows its option, as long as nobody has chosen one.
        ids = [source_option_id(position) for position in named] if content.has_several_keys else [content.key]
        kept = [option.id for option in content.options if option.id in ids]
        if content.stray_key and not (named and content.has_several_keys):
            return source
        like = next(iter(_keys_in(source)), "")
        members = [self._one_key(replace(content, key=key), style, like) for key in kept]
        if list_in(source) is not None:
            return respelled(members, source)
        joint = _BETWEEN_KEYS.search(source)
        return (joint[0] if joint else " " * (" " in source.strip())).join(map(str, members))

    def _one_key(self, content: Content, style: KeyStyle, source: Any) -> Any:
        position, said = content.key_position, text_or_blank(source, "")
        if position is None:
            return typed_like(source, content.stray_key) if content.stray_key else None if is_missing(source) else ""
        if style == KeyStyle.LETTER:
            found = _LETTER.fullmatch(said)
            if found is None:
                return letter(position)
            return found[1] + (letter(position).lower() if found[2].islower() else letter(position)) + found[3]
        if style != KeyStyle.TEXT:
            number = position + (style == KeyStyle.FROM_1)
            return str(number) if isinstance(source, str) else number
        text = content.options[position].text
        if said in self.texts:
            return typed_like(source, text)
        if as_number(said) is not None and self._position_saying(said) is None:
            # The column holds counts, so it gets the new option's count where that names it.
            texts = [option.text for option in content.options]
            counts = (str(n) for n in sorted(numbers_for(text)) if position_by_symbol(str(n), texts) == position)
            return typed_like(source, next(counts, text))
        label = None if comparable(said) in map(comparable, self.texts) else self._label_in(said)
        if label and (not label.is_bare or self._position_saying(said) is not None):
            return label.at(position) + text
        return self._label_at(position) + text if self.labels else typed_like(source, text)

    def _label_at(self, position: int) -> str:
        return self.labels[min(position, len(self.labels) - 1)].at(position)

    def _label_in(self, answer: str) -> Label | None:
        label = label_at(answer)
        return label if label and label.position < len(self.texts) else None

    def _position_saying(self, answer: str) -> int | None:
        if answer in self.texts:
            return self.texts.index(answer)
        wanted, texts = comparable(answer), [comparable(text) for text in self.texts]
        if wanted in texts:
            return texts.index(wanted)
        # Letter and text must agree: a key that contradicts itself is for a person to mend.
        label = self._label_in(answer)
        if label and comparable(answer.removeprefix(str(label))) == texts[label.position]:
            return label.position
        return None


def key_text(cell: Any, what: str) -> str:
    """Return a key's cell as text. A list becomes its members."""
    if isinstance(cell, list):
        return ", ".join(text_or_blank(member, what) for member in cell)
    return "" if cell == "[]" else text_or_blank(cell, what)


def _as_typed(text: str) -> str:
    """Return a text without full-width letters or a last full stop, which a typed key may have."""
    return comparable(unicodedata.normalize("NFKC", text)).rstrip(".。")


def _keys_in(cell: Any) -> list[Any]:
    """Split a cell that may name several options: a list, "A, C" or "AC"."""
    if (listed := list_in(cell)) is not None:
        return listed
    text = cell.strip() if isinstance(cell, str) else ""
    if _KEYS_IN_A_ROW.fullmatch(text):
        marks = list(text.replace(" ", ""))
        # "BAD" is a word.
        return marks if " " in text or marks == sorted(set(marks)) else []
    members = _BETWEEN_KEYS.split(text)
    return members if len(members) > 1 else []


def contradiction(
    seconds: SecondKeys,
    record: Mapping[str, Any],
    first: str,
    key: str | None,
    choices: Choices,
    options: Sequence[Option],
) -> str:
    """Return the stray key of a record in which a second field contradicts the field `first`, and otherwise nothing."""
    for name, style in seconds.items():
        second = key_text(record.get(name), repr(name))
        other, _ = choices.read_key(second, KeyStyle(style), "")
        other = other or choices.read_key(second.rstrip(".。 "), KeyStyle(style), "")[0]
        meanings = {option.meaning for option in options if option.id in (key, other)}
        if second.strip() and not (key and other and len(meanings) == 1):
            answer = key_text(record.get(first), repr(first))
            said = f"“{answer}”" if answer.strip() else "a blank cell"
            return f"{TWO_KEYS}{said} in {first!r} and “{second}” in {name!r}"
    return ""


def key_fields(styles: SecondKeys, content: Content, record: Mapping[str, Any], choices: Choices) -> dict[str, Any]:
    """Write the key in each field. Fields that disagree stay as they are until someone chooses the key."""
    if content.has_two_keys:
        return {name: record.get(name) for name in styles}
    return {name: choices.write_key(content, KeyStyle(style), record.get(name)) for name, style in styles.items()}
