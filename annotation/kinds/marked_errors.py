"""Tell whether an edit changed the text that a reviewer marked. static/js/kinds/marked-errors.js has the same rule."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.domain.edits import with_unix_line_ends

Error = Mapping[str, Any]

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_SIGNS = "#%-"


def major_errors_left(errors: Sequence[Error], marked: Sequence[str], edited: Sequence[str]) -> list[Error]:
    """Return the major errors, marked in the rows `marked`, whose text is still there in the rows `edited`."""
    major = (error for error in errors if error["severity"] == "major")
    return [error for error in major if is_still_there(error, marked[error["row"]], edited[error["row"]])]


def is_still_there(error: Error, before: str, after: str) -> bool:
    """Return whether an edit left the error in. Changing spaces, invisible characters or other words fixes nothing."""
    old, new = _words(with_unix_line_ends(before)), _words(after)
    places = [place for place, (_, start, end) in enumerate(old) if start < error["end"] and error["start"] < end]
    had, has = ([word for word, _, _ in words] for words in (old, new))
    marked = [had[place] for place in places]
    are_words_kept = (
        not marked or _occurrences(marked, has) >= _occurrences(marked, had) or _lie_outside_edit(places, had, has)
    )
    is_about_signs = error["category"] in ("fluency/punctuation", "locale-convention")
    if is_about_signs or (not marked and error["text"].strip()):
        # A sign may be mended far from the mark, as by the ¿ that opens a Spanish question.
        if had == has:
            return _visible(before) == _visible(after)
        return are_words_kept and _punctuation(before) == _punctuation(after)
    # What is missing can be added anywhere in the row.
    if not marked or error["category"] == "accuracy/omission":
        return had == has
    return are_words_kept


def quoted_error(error: Error) -> str:
    return f"“{error['text'][:80]}”" if error["text"].strip() else f"something is missing in row {error['row'] + 1}"


def _lie_outside_edit(places: Sequence[int], had: Sequence[str], has: Sequence[str]) -> bool:
    """Return whether the words at these places come before or after all that was changed."""
    shorter = min(len(had), len(has))
    head = next((n for n in range(shorter) if had[n] != has[n]), shorter)
    tail = next((n for n in range(shorter) if had[-1 - n] != has[-1 - n]), shorter)
    # Where the two overlap, as when a doubled word is deleted, either copy may be the one that went.
    return places[-1] < min(head, shorter - tail) or places[0] >= len(had) - min(tail, shorter - head)


def _words(text: str) -> list[tuple[str, int, int]]:
    """Return each word with its start and end. Punctuation is no part of a word."""
    spans: list[list[int]] = []
    is_open = False
    for place, character in enumerate(text):
        category = unicodedata.category(character)
        if category == "Cf":
            continue
        is_letter, stands_alone = category[0] in "LMNS" or character in _SIGNS, bool(_UNSPACED.match(character))
        if is_letter and is_open and not stands_alone:
            spans[-1][1] = place + 1
        elif is_letter:
            spans.append([place, place + 1])
        is_open = is_letter and not stands_alone
    return [(_visible(text[start:end]), start, end) for start, end in spans]


def _visible(text: str) -> str:
    kept = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return re.sub(r"[ \t\r\n]+", " ", unicodedata.normalize("NFC", kept).strip())


def _punctuation(text: str) -> list[str]:
    return [character for character in text if unicodedata.category(character)[0] == "P"]


def _occurrences(phrase: Sequence[str], words: Sequence[str]) -> int:
    return "".join(f" {word} " for word in words).count("".join(f" {word} " for word in phrase))
