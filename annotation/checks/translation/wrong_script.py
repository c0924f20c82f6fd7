from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from annotation.checks.translation.reading.english import UNIVERSAL
from annotation.checks.translation.reading.folding import Span, bare, fold, overlaps
from annotation.checks.translation.reading.rows import row_name, written_rows
from annotation.checks.translation.reading.scripts import (
    HAN,
    KANA,
    LATIN,
    LATIN_WORD,
    script_code,
    script_of,
    scripts_in,
    scripts_of_language,
)
from annotation.checks.translation.reading.terms import candidate_terms, in_translation
from annotation.domain.languages import language_name
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, TextSpan, translation_check

# Japanese does not run this long without kana.
LONGEST_WITHOUT_KANA = 12
# The national character sets tell the forms of Han apart: the language's own, the rival's, and the rival's name.
_HAN_FORMS = {
    "Hans": ("gb2312", "big5", "traditional"),
    "Hant": ("cp950", "gb2312", "simplified"),
    "Jpan": ("cp932", "gb2312", "simplified Chinese"),
}


@translation_check(
    "wrong-script", _("Wrong writing system"), _("Write the text in the writing system of this language.")
)
def wrong_script(pairing: Pairing) -> Iterator[Remark]:
    expected = scripts_of_language(pairing.language)
    if not expected:
        return
    for row, source, text in written_rows(pairing):
        if bare(source) == bare(text):
            continue  # for the check on untranslated text to judge
        found = _foreign(source, text, expected) or _other_han(source, text, pairing.language)
        if not found and not scripts_in(text) & expected:
            found = _romanised(pairing, row)
        if found:
            what, spans = found
            yield Remark(
                f"{row_name(pairing, row)} has {what}, unlike {language_name(pairing.language)}.",
                [TextSpan(row, *span) for span in spans],
            )


def _foreign(source: str, text: str, expected: frozenset[str]) -> tuple[str, list[Span]] | None:
    """Name and locate letters of an unexpected script. Latin is always allowed, and a lone Greek letter is a symbol."""
    scripts = scripts_in(text) - expected - {LATIN}
    if not scripts:
        return None
    spans = [
        (start, end)
        for start, end in _runs([script_of(character) in scripts for character in text])
        if text[start:end] not in source and (end - start > 1 or script_of(text[start]) != "GREEK")
    ]
    if not spans:
        return None
    script = script_of(text[spans[0][0]])
    return f"{'Han' if script == HAN else script.title()} characters", spans


def _romanised(pairing: Pairing, row: int) -> tuple[str, list[Span]] | None:
    source, text = (fold(side) for side in pairing.rows[row])
    allowed = [span for term in candidate_terms(pairing) for span in in_translation(term, pairing, row)]
    known = UNIVERSAL.union(LATIN_WORD.findall(source.text))
    spans = [text.stored(*word.span()) for word in LATIN_WORD.finditer(text.text) if word[0] not in known]
    stored = pairing.rows[row][1]
    if any(
        end - start > 2 and not stored[start:end].isupper() and not overlaps((start, end), allowed)
        for start, end in spans
    ):
        return "only Latin letters", [(0, len(stored))]
    return None


def _other_han(source: str, text: str, language: str) -> tuple[str, list[Span]] | None:
    code = script_code(language)
    if code not in _HAN_FORMS:
        return None
    strays = [_is_stray(character, code) and character not in source for character in text]
    # A name may keep one rare form.
    if sum(strays) > 1 or (any(strays) and len(text) <= 4):
        return f"{_HAN_FORMS[code][2]} characters", _runs(strays)
    if code == "Jpan" and KANA not in scripts_in(text) and list(map(script_of, text)).count(HAN) > LONGEST_WITHOUT_KANA:
        return "no kana", [(0, len(text))]
    return None


@lru_cache(maxsize=16384)
def _is_stray(character: str, code: str) -> bool:
    own, rival, _name = _HAN_FORMS[code]
    encoded = character.encode(own, "ignore")
    # Big5's second level, of rare characters, has old forms that look like simplified ones.
    is_own = bool(encoded) and not (code == "Hant" and encoded >= b"\xc9")
    return script_of(character) == HAN and not is_own and bool(character.encode(rival, "ignore"))


def _runs(flags: Sequence[bool]) -> list[Span]:
    runs = (list(indexes) for flag, indexes in groupby(range(len(flags)), flags.__getitem__) if flag)
    return [(run[0], run[-1] + 1) for run in runs]
