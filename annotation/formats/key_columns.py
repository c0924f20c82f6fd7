"""Work out how a table writes its keys, and which of its columns give them a second time."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.formats import headings
from annotation.formats.choices import KeyStyle, key_text
from annotation.formats.parts.column_maps import YES_NO, ColumnMap
from annotation.formats.table import TableFormat

Rows = Sequence[Mapping[str, Any]]
Positions = dict[KeyStyle, dict[int, int | None]]
"""For each way of reading a column, the option that each of its filled cells names, by row."""

SAMPLE_ROWS = 200
# A reading that fails on this share of rows may still be the one meant: a published MMAU file has 14.6% such texts.
_FAULTY_KEYS, _STRAY_KEYS = {KeyStyle.TEXT: 0.15}, 0.02
# Whatever its name, a column that agrees with the key this often in this many rows is a key.
_SURE_AGREEMENT, _SURE_ROWS = 0.95, 20


@dataclass(frozen=True)
class Comparison:
    """How well a column agrees with the answer's column, in the key style in which they agree best."""

    style: KeyStyle
    rows: int
    readable: int
    agreeing: int

    @property
    def mostly_differs(self) -> bool:
        return 2 * self.agreeing < self.rows


def key_styles(rows: Rows, mapping: ColumnMap) -> list[KeyStyle]:
    """List the readings that the whole file allows, and that differ in what they make the keys."""
    if not mapping.of("answer") or mapping.of("distractors") or mapping.options_from == YES_NO:
        return [KeyStyle.TEXT]
    [answer] = mapping.of("answer")
    # Looking for number words is slow, so a large file is searched only if a sample of it has them.
    sample = _positions(_sample(rows), mapping, answer, by_symbol=True)
    texts, most = sample[KeyStyle.TEXT], max(map(_fit, sample.values()))
    # A style that fits next to none of the sample cannot come close to one that fits nearly all of it.
    styles = [style for style, found in sample.items() if 10 * _fit(found) > most or 10 * most <= 9 * len(texts)]
    if len(styles) == 1:
        return styles
    positions = _positions(rows, mapping, answer, by_symbol=4 * _fit(texts) >= len(texts))
    fits = {style: _fit(found) for style, found in positions.items()}
    best = max(fits.values())
    if not best:
        return [KeyStyle.TEXT]
    rows_with_keys = len(positions[KeyStyle.TEXT])
    distinct: dict[tuple[int | None, ...], KeyStyle] = {}
    for style in KeyStyle:
        # Where every reading leaves some keys out, the best is not sure while another comes close.
        least = best * (1 - _FAULTY_KEYS.get(style, _STRAY_KEYS)) if best == rows_with_keys else best // 2 + 1
        if fits[style] >= least:
            distinct.setdefault(tuple(positions[style].values()), style)
    return list(distinct.values())


def could_be_keys(rows: Rows, mapping: ColumnMap, column: str) -> bool:
    readings = _positions(rows[:SAMPLE_ROWS], mapping, column, by_symbol=False).values()
    return any(2 * _fit(found) > len(found) for found in readings)


def second_keys(rows: Rows, mapping: ColumnMap, columns: Sequence[str]) -> dict[str, Comparison]:
    """Find those of the columns that hold the key again. One whose name says so may disagree with it in every row."""
    suffixes = [headings.words_in(column)[-1:] for column in columns]
    found = {}
    for column, suffix in zip(columns, suffixes, strict=True):
        is_named = headings.may_be_key(column)
        # Such as `answer_de` beside `question_de`.
        is_translation = not is_named and suffixes.count(suffix) > 1
        # Models' names are countless, but most have a number.
        is_guess = headings.may_be_a_guess(column) or (not is_named and any(map(str.isdigit, column)))
        if is_translation or is_guess or not (is_named or len(rows) >= _SURE_ROWS):
            continue
        each = compare(rows, mapping, column, by_symbol=is_named)
        is_sure = each.rows >= _SURE_ROWS and each.agreeing >= _SURE_AGREEMENT * each.rows
        if is_sure or (is_named and 2 * each.readable > each.rows and not _is_yes_or_no(rows, column, each)):
            found[column] = each
    return found


def compare(rows: Rows, mapping: ColumnMap, column: str, *, by_symbol: bool = True) -> Comparison:
    """Compare a column with the answer's, in a sample of the rows in which both are filled."""
    [answer] = mapping.of("answer")
    both = _sample([row for row in rows if row.get(column) not in (None, "") and row.get(answer) not in (None, "")])
    keys, others = (_positions(both, mapping, name, by_symbol=by_symbol) for name in (answer, column))
    readings = [keys[KeyStyle(mapping.key)]] if mapping.key else keys.values()

    def compared(style: KeyStyle) -> Comparison:
        found = others[style]
        agreeing = max(sum(p is not None and p == key.get(row) for row, p in found.items()) for key in readings)
        return Comparison(style, len(found), _fit(found), agreeing)

    return max(map(compared, KeyStyle), key=lambda each: (each.agreeing, each.readable))


def _is_yes_or_no(rows: Rows, column: str, comparison: Comparison) -> bool:
    """Tell whether a column of 0 and 1, such as `correct`, agrees with the answer too seldom to be a key."""
    values = {str(row.get(column)) for row in _sample(rows)} - {"", "None"}
    return values <= {"0", "1"} and comparison.agreeing < 0.75 * comparison.rows


def _positions(rows: Rows, mapping: ColumnMap, column: str, *, by_symbol: bool) -> Positions:
    table = TableFormat(mapping)
    # Among items with options, a yes or no says nothing of how the other keys are written.
    is_answer = column in mapping.of("answer") and mapping.options_from != YES_NO
    positions: Positions = {style: {} for style in KeyStyle}
    for number, row in enumerate(rows):
        # Reading the items reports such a row, with its line.
        with suppress(BadRecord):
            cell, choices = row.get(column), table.choices(row)
            is_aside = (bool(mapping.of("reference")) and not choices.texts) or (choices.is_implied and is_answer)
            for style in KeyStyle if key_text(cell, "").strip() and not is_aside else ():
                named = choices.positions_of(cell, style, by_symbol=by_symbol)
                positions[style][number] = named[0] if named else None
    return positions


def _fit(found: Mapping[int, int | None]) -> int:
    return sum(position is not None for position in found.values())


def _sample(rows: Rows) -> Rows:
    return rows[:: len(rows) // SAMPLE_ROWS + 1]
