import re
from collections.abc import Iterator, Sequence

from annotation.checks.translation.reading.folding import Span, fold
from annotation.checks.translation.reading.number_words import NUMBER_WORDS
from annotation.checks.translation.reading.numbers import Number, NumberForm, numbers_in
from annotation.checks.translation.reading.rows import base_language, quoted, row_name, written_rows
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, TextSpan, translation_check

# Up to here a number is often spelled out, which cannot be read in a language without a table of number words.
OFTEN_SPELLED = 20
SHORT_ROW = 16
# Each is compared with each, and a reviewer is waiting.
MOST_NUMBERS = 400
_HALF_OF_DAY = re.compile(
    r"(?P<am>\d ?a\.?m\b(?! \w)|\d ?a\. ?m\.|午前|上午|早上|凌晨|morgens|vormittags|de la mañana|\bpagi\b|صباح)"
    r"|(?P<pm>\d ?p\.? ?m\b|午後|下午|晚上|abends|nachmittags|de la tarde|\bpetang\b|\bsore\b|مساء)"
)
# After another number a dash is a range.
_NEGATIVE = re.compile(r"(?<![^\s(])(?<!\d\s)[-−]\d+(?:[.,]\d+)?")
_MINUS = re.compile(r"[-−–]|minus|menos|moins|negati|below|unter|bajo|bawah|マイナス|[负負]|零下|氷点下|سالب|ناقص")


@translation_check(
    "numbers-differ", _("Numbers, times or units differ"), _("Use the same numbers and units as the source.")
)
def numbers_differ(pairing: Pairing) -> Iterator[Remark]:
    for row, source, text in written_rows(pairing):
        if source == text:
            continue
        theirs, ours = numbers_in(source, pairing.source_language), numbers_in(text, pairing.language)
        if max(len(theirs), len(ours)) > MOST_NUMBERS:
            continue
        lost, added = _differences(theirs, ours, pairing, is_short=len(source) <= SHORT_ROW)
        lost_at, added_at = [number.span for number in lost], [number.span for number in added]
        if theirs and ours and not lost and not added:
            lost_at, added_at = _halves_of_day(source, text)
            lost_at, added_at = lost_at + _unsigned_in(text, source), added_at + _unsigned_in(source, text)
        if lost_at or added_at:
            marks = [TextSpan(row, *span, in_source=True) for span in lost_at] + [
                TextSpan(row, *span) for span in added_at
            ]
            yield Remark(_message(row_name(pairing, row), _list(source, lost_at), _list(text, added_at)), marks)


def _differences(
    theirs: Sequence[Number], ours: Sequence[Number], pairing: Pairing, *, is_short: bool
) -> tuple[list[Number], list[Number]]:
    lost, added = _unmatched(theirs, ours), _unmatched(ours, theirs)
    if base_language(pairing.language) not in NUMBER_WORDS:
        # "2 million" may be "2 millions", with a word that cannot be read.
        lost, added = (
            [number for number in lost if number.unscaled not in {other.value for other in ours}],
            [number for number in added if number.value not in {other.unscaled for other in theirs}],
        )
    if not is_short:
        # In a sentence, the word for "one" is mostly an article or part of an idiom.
        lost, added = ([n for n in side if n.form == NumberForm.DIGITS or n.value != 1] for side in (lost, added))
    if lost and added:
        return lost, added
    lost = [number for number in lost if _needs_match(number, pairing.language)]
    # Japanese counts what English gives an article: "a dog" is 1匹の犬.
    added = [number for number in added if _needs_match(number, pairing.source_language) and number.value != 1]
    if lost or added:
        return lost, added
    return _in_other_units(theirs, ours), _in_other_units(ours, theirs)


def _unmatched(numbers: Sequence[Number], others: Sequence[Number]) -> list[Number]:
    parts = {part for other in others for part in other.parts}
    values = parts | {other.value for other in others}
    return [
        number
        for number in numbers
        if number.form != NumberForm.HINT
        and number.value not in values
        and not any(map(number.equals, others))
        and not (number.parts and values.issuperset(number.parts))
    ]


def _needs_match(number: Number, other_language: str) -> bool:
    """Tell whether it is a fault for the other side to lack this number, even when no other took its place."""
    language = base_language(other_language)
    if number.form != NumberForm.DIGITS or (language == "ar" and number.value == 1):
        return False
    return language in NUMBER_WORDS or not isinstance(number.value, int) or number.value > OFTEN_SPELLED


def _in_other_units(numbers: Sequence[Number], others: Sequence[Number]) -> list[Number]:
    def differs(number: Number) -> bool:
        units = {other.unit for other in others if other.form != NumberForm.HINT and number.equals(other)}
        return bool(units) and not units & {"", number.unit}

    return [number for number in numbers if number.unit and differs(number)]


def _halves_of_day(source: str, text: str) -> tuple[list[Span], list[Span]]:
    """Return the spans on each side, if one says morning and the other afternoon."""
    theirs, ours = (
        {found.lastgroup: fold(side).stored(*found.span()) for found in _HALF_OF_DAY.finditer(fold(side).text)}
        for side in (source, text)
    )
    if theirs and ours and not theirs.keys() & ours.keys():
        return list(theirs.values()), list(ours.values())
    return [], []


def _unsigned_in(other: str, text: str) -> list[Span]:
    """Return the spans of the text's negative numbers, if the other side has nothing that could be a minus."""
    folded = fold(text)
    negatives = [folded.stored(*found.span()) for found in _NEGATIVE.finditer(folded.text)]
    return negatives if negatives and not _MINUS.search(fold(other).text) else []


def _list(text: str, spans: Sequence[Span]) -> str:
    return ", ".join(quoted(text[start:end]) for start, end in spans[:5])


def _message(name: str, lost: str, added: str) -> str:
    if lost and added:
        return f"{name} has {added} where the source has {lost}."
    return f"{name} lacks the source's {lost}." if lost else f"{name} has {added}, which the source lacks."
