import re
from collections.abc import Iterator

from annotation.checks.translation.reading.folding import fold
from annotation.checks.translation.reading.quotes import asks_for_spoken_words, quotations
from annotation.checks.translation.reading.rows import quoted, row_name, written_rows
from annotation.checks.translation.reading.scripts import LATIN_LETTER
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, TextSpan, translation_check

_NOTE_OR_LABEL = re.compile(
    r"[A-H](?:[#b♯♭]?(?:[:\d/]\S*|(?:m|maj|min|dim|aug|sus)(?:\d\S*)?)?|.*\b(?:major|minor)\b.*)|\S*_\S*"
)
_ABOUT_OPTIONS = re.compile(r"(?i)(?:none|all|both|neither) of |(?:none|both|neither)$|the (?:first|second|last) ")
_WORD = re.compile(r"\w+")
_INSIDE_WORD = re.compile(f"[{LATIN_LETTER}]{{2}}")


@translation_check(
    "quote-translated",
    _("Quoted speech was translated"),
    _("The clip is not translated, so keep its words as they are spoken. A translation can follow in brackets."),
)
def quote_translated(pairing: Pairing) -> Iterator[Remark]:
    options_are_speech = asks_for_spoken_words(pairing.source.question)
    for row, source, text in written_rows(pairing):
        is_speech = options_are_speech and row >= len(pairing.source.turns) and not _ABOUT_OPTIONS.match(source)
        for start, end in quotations(source) or ([(0, len(source))] if is_speech else []):
            speech = source[start:end]
            if any(map(str.isalpha, speech)) and not _NOTE_OR_LABEL.fullmatch(speech) and not _has(text, speech):
                marks = [
                    TextSpan(row, start, end, in_source=True),
                    *(TextSpan(row, *span) for span in quotations(text)),
                ]
                yield Remark(f"{row_name(pairing, row)} no longer quotes {quoted(speech)}.", marks)


def _has(text: str, speech: str) -> bool:
    """Tell whether the text has these spoken words, ignoring punctuation, and not as part of a longer word."""
    words, haystack = (" ".join(_WORD.findall(fold(each).text)) for each in (speech, text))
    start = haystack.find(words)
    while start >= 0:
        end = start + len(words)
        if not any(_INSIDE_WORD.fullmatch(haystack[max(edge - 1, 0) : edge + 1]) for edge in (start, end)):
            return True
        start = haystack.find(words, start + 1)
    return False
