"""The numbers in a text, with each way in which they might be read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from math import prod

from annotation.checks.translation.reading.folding import Span, fold
from annotation.checks.translation.reading.number_words import HAN_DIGITS, HAN_SCALES, NUMBER_WORDS, NumberWords
from annotation.checks.translation.reading.rows import base_language
from annotation.checks.translation.reading.units import HOUR, MINUTE, SECOND, unit_at

Value = Decimal | int | tuple[int, ...]
"""A number's value. A tuple is a time, such as (1, 30)."""

_DIGITS = re.compile(
    r"(?P<clock>\d{1,2}(?::\d\d){1,2})(?![.,]?\d)"
    r"|(?P<spaced>\d{1,3}(?:[ ']\d{3}){1,4})(?![.,]?\d)"
    r"|(?:\d{1,30}|(?<![\w.])(?=\.\d))(?:[.,٫٬]\d{1,30}){0,20}"
)
_GROUPED = re.compile(r"([1-9]\d{0,2}(?:([.,])\d{2,3})?(?:\2\d{3})*(?<=\d{3}))(?:(?!\2)[.,](\d+))?")
_HAN = f"[{''.join(HAN_DIGITS)}]"
_HAN_FRACTION = re.compile(f"[点點・.]({_HAN}{{1,9}})(?![十分])")
_HAN_YEAR = re.compile(f"{_HAN}{{3,9}}")
_AFTERNOON = re.compile(r" ?p\.? ?m\b")
_DECADE = re.compile(r"'?s\b|er|-an|年代")
_CENTURY_OF_DECADE = re.compile(r" ?世[纪紀] ?\w{2} ?年代")
_CLOCK_WORD = re.compile(r" ?(?:[時时点點시]|uhr) ?")
_HALF = re.compile(r"\bhalf|halb|\bmedi[oa]\b|setengah|separuh|半|نصف")
_QUARTER = re.compile(r"quarter|viertel|cuarto|suku|seperempat|刻|ربع")
_UP_TO_NINE = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN_VALUES = {"X" * (n // 10) + _UP_TO_NINE[n % 10]: n for n in range(2, 30)}
_ROMAN = re.compile(f"(?<![A-Za-z])(?:{'|'.join(_ROMAN_VALUES)})(?![A-Za-z])")
_SCALE_SIGNS = HAN_SCALES | {"천": 1000, "만": 10**4, "억": 10**8}
_SCALE = re.compile(rf" ?([{''.join(_SCALE_SIGNS)}]{{1,2}})(?![赫米克分])| (\w+)")
_BETWEEN_PARTS = re.compile(r"[ ,]*(?:\w{1,3} )?")


class NumberForm(Enum):
    DIGITS = 1
    WORDS = 2
    HINT = 3


@dataclass(frozen=True)
class Number:
    value: Value
    span: Span
    form: NumberForm = NumberForm.DIGITS
    others: frozenset[Value] = frozenset()
    """Other values that it may mean: 1.000 may be a thousand, and 3 pm is 15."""
    parts: tuple[Value, ...] = ()
    """The values if the text is read as several numbers: 1,5 may be a list."""
    unit: str = ""
    unscaled: Value | None = None
    """The value without its scale word: the 2 of "2 million"."""

    def equals(self, other: "Number") -> bool:
        if self.value == other.value or self.value in other.others or other.value in self.others:
            return True
        return any(isinstance(reading, tuple) for reading in self.others & other.others)


@lru_cache(maxsize=2048)
def numbers_in(text: str, language: str) -> tuple[Number, ...]:
    """Find the numbers in a text. Their spans are in the stored text, and include the unit."""
    folded = fold(text)
    words = NUMBER_WORDS.get(base_language(language))
    numbers = list(_in_digits(folded.text, words))
    if words:
        taken = {index for number in numbers for index in range(*number.span)}
        numbers += [number for number in _in_words(folded.text, words) if taken.isdisjoint(range(*number.span))]
    numbers.sort(key=lambda number: number.span)
    numbers = list(_join_times([_with_unit(number, folded.text, language) for number in numbers], folded.text))
    if words:
        numbers += [Number(value, (start, end), NumberForm.HINT) for value, start, end in words.hinted(folded.text)]
    numbers += _fractions(folded.text, numbers)
    if folded.origins is not None:
        numbers = [replace(number, span=folded.stored(*number.span)) for number in numbers]
    return (
        *numbers,
        *(Number(_ROMAN_VALUES[found[0]], found.span(), NumberForm.HINT) for found in _ROMAN.finditer(text)),
    )


def _fractions(text: str, numbers: list[Number]) -> list[Number]:
    """Return hints for "half" and "quarter". A half may be 0.5, 30 minutes, or with the number beside it 1.5."""
    hints = []
    if found := _HALF.search(text):
        wholes = {0, 1, *(number.value for number in numbers if isinstance(number.value, int))}
        hints.append(Number(30, found.span(), NumberForm.HINT, frozenset(whole + Decimal("0.5") for whole in wholes)))
    if found := _QUARTER.search(text):
        hints.append(Number(15, found.span(), NumberForm.HINT, frozenset({Decimal("0.25")})))
    return hints


def _in_digits(text: str, words: NumberWords | None) -> Iterator[Number]:
    for found in _DIGITS.finditer(text):
        written, span = found[0].replace("٫", ".").replace("٬", ","), found.span()
        if found["clock"]:
            number = _time(tuple(map(int, written.split(":"))), span)
        elif found["spaced"]:
            parts = re.split("[ ']", written)
            number = Number(int("".join(parts)), span, parts=tuple(map(int, parts)))
        elif written.isdecimal():
            number = Number(int(written), span)
        elif separated := _separated(written, span):
            number = separated
        else:
            pieces = re.finditer(r"\d+(?:\.\d+)?" if "," in written else r"\d+", written)
            yield from (Number(Decimal(p[0]), (span[0] + p.start(), span[0] + p.end())) for p in pieces)
            continue
        yield _in_context(number, text, words)


def _separated(written: str, span: Span) -> Number | None:
    """Read a number with a point or comma. Either may be the decimal sign, as translators often keep the source's."""
    pieces = re.split("[.,]", written)
    values: list[Value] = []
    if grouped := _GROUPED.fullmatch(written):
        values.append(Decimal(f"{re.sub('[.,]', '', grouped[1])}.{grouped[3] or 0}"))
    if len(pieces) == 2:
        values.append(Decimal(".".join(pieces)))
        if pieces[0] and len(pieces[1]) == 2:
            values.append((int(pieces[0]), int(pieces[1])))
    if not values:
        return None
    parts = tuple(map(int, pieces)) if "." not in written else ()
    return Number(values[0], span, others=frozenset(values[1:]), parts=parts)


def _time(parts: tuple[int, ...], span: Span) -> Number:
    while len(parts) > 2 and parts[0] == 0:
        parts = parts[1:]
    others: set[Value] = {sum(part * 60**place for place, part in enumerate(reversed(parts)))}
    return Number(parts, span, others=frozenset(others | ({parts[0]} if not any(parts[1:]) else set())))


def _in_context(number: Number, text: str, words: NumberWords | None) -> Number:
    value, (start, end) = number.value, number.span
    if _AFTERNOON.match(text, end) and isinstance(value, int | tuple):
        later = _time((value[0] + 12, *value[1:]) if isinstance(value, tuple) else (value + 12, 0), number.span)
        return replace(number, others=number.others | later.others | {later.value})
    if isinstance(value, tuple):
        return number
    if value in range(1900, 2100, 10) and _DECADE.match(text, end):
        return replace(number, others=frozenset({value % 100}))
    if _CENTURY_OF_DECADE.match(text, end):
        return replace(number, form=NumberForm.HINT)
    scales = {**_SCALE_SIGNS, **(words.scales if words else {})}
    found = _SCALE.match(text, end)
    if found and (factors := [scales.get(each, 0) for each in found[1] or [found[2]]]) and min(factors) > 0:
        value *= prod(factors)
        return Number(value, (start, found.end()), unscaled=number.value)
    return number


def _in_words(text: str, words: NumberWords) -> Iterator[Number]:
    read_to = 0
    for value, start, end in words.spelled(text):
        if start < read_to:
            continue
        if year := _HAN_YEAR.match(text, start):
            digits = tuple(HAN_DIGITS[digit] for digit in year[0])
            number = Number(int("".join(map(str, digits))), year.span(), NumberForm.WORDS, parts=digits)
        elif fraction := _HAN_FRACTION.match(text, end):
            decimals = "".join(str(HAN_DIGITS[digit]) for digit in fraction[1])
            number = Number(Decimal(f"{value}.{decimals}"), (start, fraction.end()), NumberForm.WORDS)
        else:
            number = Number(value, (start, end), NumberForm.WORDS)
        read_to = number.span[1]
        yield number


def _with_unit(number: Number, text: str, language: str) -> Number:
    unit, end = unit_at(text, number.span[1], language)
    return replace(number, unit=unit, span=(number.span[0], end)) if unit else number


def _join_times(numbers: list[Number], text: str) -> Iterator[Number]:
    """Join "1 minute 30 seconds", 3時30分 and 3時半 into one time each, and 1万5000 into one number."""
    joined = False
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        if joined:
            joined = False
            continue
        start, end = number.span
        hour = _CLOCK_WORD.match(text, end)
        if isinstance(number.value, int) and hour and text.startswith("半", hour.end()):
            number = replace(_time((number.value, 30), (start, hour.end() + 1)), form=number.form)
        elif following and isinstance(number.value, int) and isinstance(following.value, int):
            span, parts = (start, following.span[1]), (number.value, following.value)
            units_descend = (number.unit, following.unit) in ((HOUR, MINUTE), (MINUTE, SECOND))
            if (hour and hour.end() == following.span[0]) or (
                units_descend and _BETWEEN_PARTS.fullmatch(text, end, following.span[0])
            ):
                number, joined = replace(_time(parts, span), form=number.form, parts=parts), True
            elif end == following.span[0] and text[end - 1] in HAN_SCALES and parts[0] > parts[1]:
                number, joined = replace(following, value=sum(parts), span=span), True
        yield number
