"""Compare a translation file's keys with the source's. They are used only to show whether the options line up."""

from collections.abc import Sequence

from annotation.domain.item import Content, Texts
from annotation.domain.text import comparable
from annotation.formats.base import Format
from annotation.formats.choices import Choices, KeyStyle
from annotation.formats.table import TableFormat

Keyed = tuple[str, Texts, Content]
"""The file's answer, its translation, and the source."""


def usual_style(layout: Format) -> KeyStyle:
    if isinstance(layout, TableFormat):
        return KeyStyle(layout.mapping.key)
    return KeyStyle.FROM_0 if layout.name == "earmark" else KeyStyle.TEXT


def disagreeing_keys(cases: Sequence[Keyed], usual: KeyStyle) -> list[str]:
    """Return for each case the file's key (an option id or stray text) if it is not the source's, and otherwise ""."""
    positions = {style: [_position(case, style, usual) for case in cases] for style in KeyStyle}

    def fit(style: KeyStyle) -> tuple[bool, int, int]:
        agreeing = sum(found == case[2].key_position for found, case in zip(positions[style], cases, strict=True))
        readable = len(cases) - positions[style].count(None)
        # The benchmark's own way of writing keys wins wherever it reads most of them.
        return (2 * readable > len(cases) and style == usual, agreeing, readable)

    keys = []
    for (answer, _, source), position in zip(cases, positions[max(KeyStyle, key=fit)], strict=True):
        if not answer.strip() or source.key is None or position == source.key_position:
            keys.append("")
        else:
            keys.append(answer if position is None or position >= len(source.options) else source.options[position].id)
    return keys


def _position(case: Keyed, style: KeyStyle, usual: KeyStyle) -> int | None:
    answer, texts, source = case
    if not answer.strip():
        return None
    translated = tuple(texts.option_list(source))
    if style != KeyStyle.TEXT:
        return Choices(translated, translated).position_of(answer, style)
    # Many a file translates the options and leaves the answer in the source's words.
    sides = (translated, tuple(option.text for option in source.options))
    key = source.key_position
    if key is not None and key < len(translated) and comparable(translated[key]) == comparable(answer):
        return key
    found = (Choices(side, side).position_of(answer, style, by_symbol=style == usual) for side in sides)
    return next((position for position in found if position is not None), None)
