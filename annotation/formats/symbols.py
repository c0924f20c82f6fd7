"""The number or musical note that an option stands for, which a key may give in place of the option's text."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from annotation.checks.translation.reading.folding import fold
from annotation.checks.translation.reading.number_words import NUMBER_WORDS
from annotation.domain.text import comparable
from annotation.formats.counting_words import counts_in

_DIGITS = re.compile(r"(?:(?<!\w)-)?\d{1,30}(?:\.\d{1,30})?")
_NOTE = re.compile(r"(?<![A-Za-z])[A-G](?:[#b♯♭]|[ -](?:sharp|flat))?(?![A-Za-z])")
_LANGUAGES = tuple({id(words): words for words in NUMBER_WORDS.values()}.values())
_MAX_TEXT_LENGTH = 200


def position_by_symbol(answer: str, texts: Sequence[str]) -> int | None:
    """Find the option that a bare number or note stands for: "2" for "Two times", or "A" for "A major"."""
    answer = answer.strip()
    if (number := as_number(answer)) is not None:
        numbers = list(map(numbers_for, texts))
        found = [n for n, values in enumerate(numbers) if number in values] if sum(map(bool, numbers)) > 1 else []
    elif _NOTE.fullmatch(answer):
        notes = list(map(_note_in, texts))
        found = [n for n, note in enumerate(notes) if note == answer] if _are_notes(notes) else []
    else:
        return None
    # Of "2 times" and "More than 2 times", the first is meant.
    return next((n for n in found if all(comparable(texts[n]) in comparable(texts[m]) for m in found)), None)


def as_number(text: str) -> Decimal | None:
    """Read a text that is nothing but a number, in the digits of any script."""
    return Decimal(text) if _DIGITS.fullmatch(text.strip()) else None


@lru_cache(maxsize=4096)
def numbers_for(text: str) -> frozenset[Decimal | int]:
    """Return the one number in a text, in each language that can read it: "once" is 1, or 11 in Spanish.

    A text with several numbers stands for none.
    """
    if len(text) > _MAX_TEXT_LENGTH:
        return frozenset()
    folded = fold(text).text.replace("−", "-")
    digits: list[Decimal | int] = list(map(Decimal, _DIGITS.findall(folded)))
    readings = [digits + [value for value, _, _ in words.spelled(folded)] for words in _LANGUAGES]
    if not any(readings):
        # Whole words such as "second" and "never".
        readings = [
            [words.hints[word] for word in re.findall(r"\w+", folded) if word in words.hints] for words in _LANGUAGES
        ]
    if not any(readings):
        return counts_in(folded)
    return frozenset(found[0] for found in readings if found) if max(map(len, readings)) == 1 else frozenset()


def _note_in(text: str) -> str:
    notes = _NOTE.findall(text)
    return notes[0] if len(notes) == 1 else ""


def _are_notes(notes: Sequence[str]) -> bool:
    """Tell whether the options are musical notes. In "A dog", "A cat" and "Rain", the letter is only a word."""
    return len(set(notes) - {""}) > 1 and 2 * notes.count("") < len(notes)
