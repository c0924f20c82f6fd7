"""Text options, the labels that some files put before them, and the ways a key can name one."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from annotation.domain.item import Content, Option, source_option_id
from annotation.domain.text import comparable, letter
from annotation.formats.symbols import as_number, numbers_for, position_by_symbol
from annotation.formats.values import is_missing, text_or_blank, typed_like

_USUAL_LABELS = ("({}) ", "{}. ", "{}) ", "{}: ", "({})")
# No space follows these. "{}:" is not among them, since "A:min" and "B:maj" are chords.
_TIGHT_LABELS = ("{}.", "{})", "{}、", "{}．", "（{}）")
_LABELS = _USUAL_LABELS + _TIGHT_LABELS
_INITIAL = re.compile(r"[A-Z]\.")
_FIRST_LABELS = tuple(label.format(letter(0)) for label in _LABELS)
_LETTER = re.compile(r"(\s*(?:option|choice|answer)?[\s_]*[(\[]?)([a-z])([)\].:]?\s*)", re.IGNORECASE)
_NUMBER = re.compile(r"\s*\(?([0-9]{1,4})(?:[.,]0*)?\)?\s*")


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
    label: str = ""
    """The pattern of the labels, such as "({}) ", where every option starts with its letter."""

    @classmethod
    def read(cls, cells: Sequence[Any], what: str, *, keeps_tight_labels: bool = False) -> Self:
        texts = [text_or_blank(cell, what) for cell in cells]
        known = _USUAL_LABELS if keeps_tight_labels else _LABELS
        for label in known if len(texts) > 1 and texts[0].startswith(_FIRST_LABELS) else ():
            labels = [label.format(letter(position)) for position in range(len(texts))]
            if all(map(str.startswith, texts, labels)):
                bare = tuple(map(str.removeprefix, texts, labels))
                is_initials = label == "{}." and all(map(_INITIAL.match, bare))
                bare = tuple(map(str.lstrip, bare)) if label in _TIGHT_LABELS else bare
                # Options that are nothing but "(A)" and "(B)" stay so, as do "A.D." and "B.C.".
                if any(bare) and not is_initials:
                    return cls(tuple(cells), bare, label)
        return cls(tuple(cells), tuple(texts))

    def options(self) -> tuple[Option, ...]:
        return tuple(Option(source_option_id(position), text) for position, text in enumerate(self.texts))

    def write(self, options: Sequence[Option]) -> list[Any]:
        if self.label:
            as_read = dict(zip(enumerate(self.texts), self.cells, strict=True))
            return [
                as_read.get((position, option.text)) or self.label.format(letter(position)) + option.text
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
            return position_by_symbol(answer, self.texts) if position is None and by_symbol else position
        plain = unicodedata.normalize("NFKC", answer)
        if style == KeyStyle.LETTER:
            found = _LETTER.fullmatch(plain)
            position = ord(found[2].upper()[0]) - ord("A") if found else -1
        else:
            found = _NUMBER.fullmatch(plain)
            position = int(found[1]) - (style == KeyStyle.FROM_1) if found else -1
        return position if 0 <= position < len(self.texts) else None

    def read_key(self, cell: Any, style: KeyStyle, what: str) -> tuple[str | None, str | None]:
        """Return the key's option id and the stray key, of which one is None. Both are None for a withheld key."""
        answer = text_or_blank(cell, what)
        if not answer.strip():
            return None, None
        position = self.position_of(answer, style)
        return (None, answer) if position is None else (source_option_id(position), None)

    def write_key(self, content: Content, style: KeyStyle, source: Any) -> Any:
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
        known = _USUAL_LABELS if comparable(said) in map(comparable, self.texts) else _LABELS
        labels = (label for label in known for n in range(len(self.texts)) if said.startswith(label.format(letter(n))))
        label = next(labels, self.label)
        return label.format(letter(position)) + text if label else typed_like(source, text)

    def _position_saying(self, answer: str) -> int | None:
        if answer in self.texts:
            return self.texts.index(answer)
        wanted, texts = comparable(answer), [comparable(text) for text in self.texts]
        if wanted in texts:
            return texts.index(wanted)
        # Letter and text must agree: a key that contradicts itself is for a person to mend.
        for position, text in enumerate(self.texts):
            labels = [label.format(letter(position)) for label in _LABELS]
            if any(answer.startswith(label) and wanted == comparable(label + text) for label in labels):
                return position
        return None
