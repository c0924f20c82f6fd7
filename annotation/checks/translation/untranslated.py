import re
from collections.abc import Iterator

from annotation.checks.translation.reading.english import GENRE_OF_PLAIN_WORDS, UNIVERSAL, is_everyday
from annotation.checks.translation.reading.folding import Span, bare, overlaps
from annotation.checks.translation.reading.quotes import asks_for_spoken_words, quotations
from annotation.checks.translation.reading.rows import base_language, quoted, row_name, whole_row, written_rows
from annotation.checks.translation.reading.scripts import HAN, LATIN, LATIN_WORD, scripts_in, scripts_of_language
from annotation.checks.translation.reading.terms import candidate_terms, in_translation
from annotation.domain.text import gettext_noop as _
from annotation.domain.translations import Pairing, Remark, TermRule, TextSpan, translation_check

# So many words in a row are not the same in two languages by chance.
PHRASE = 4
# Chinese and Japanese share many short words.
LONGEST_SHARED_HAN = 5
_CHORD = re.compile("[A-G]b?(?:m|maj|min|dim|aug|sus)?")


@translation_check(
    "untranslated",
    _("Left untranslated"),
    _("Translate this text, unless it is a name or is the same in both languages."),
)
def untranslated(pairing: Pairing) -> Iterator[Remark]:
    if base_language(pairing.language) == base_language(pairing.source_language):
        return
    turns = len(pairing.source.turns)
    for row, source, text in written_rows(pairing):
        if bare(source) != bare(text):
            if span := _copied_phrase(pairing, row):
                message = f"{row_name(pairing, row)} leaves {quoted(text[slice(*span)])} untranslated."
                yield Remark(message, [TextSpan(row, *span)])
        elif _needs_translating(pairing, row) and not (row >= turns and asks_for_spoken_words(pairing.source.question)):
            yield Remark(f"{row_name(pairing, row)} is the same as its source.", [whole_row(pairing, row)])


def _needs_translating(pairing: Pairing, row: int) -> bool:
    text = pairing.rows[row][1]
    expected, kept = scripts_of_language(pairing.language), _kept(pairing, row)
    free = (
        "".join(" " if overlaps((n, n + 1), kept) else character for n, character in enumerate(text)) if kept else text
    )
    if scripts := scripts_in(free) - {LATIN}:
        if expected and not scripts <= expected:
            return sum(map(str.isalpha, free)) > 1 or HAN in scripts
        return len(free.strip()) > LONGEST_SHARED_HAN if HAN in scripts else len(free.split()) > 2
    free = GENRE_OF_PLAIN_WORDS.sub("", free)
    words = [word for word in LATIN_WORD.findall(free) if len(word) > 1 and word.lower() not in UNIVERSAL]
    words = [word for word in words if not _CHORD.fullmatch(word)]
    if not words:
        return False
    if row < len(pairing.source.turns) and len(words) > 1:
        return True
    if re.match("An? [a-z]{3}", free) and not re.match("A (?:cappella|m..or|moll|dur)", free):
        return True
    is_latin = not expected or LATIN in expected
    in_english = base_language(pairing.source_language) == "en"
    everyday = [in_english and is_everyday(word.lower(), base_language(pairing.language), is_latin) for word in words]
    if len(words) > 1 and words[-1][0].isupper() and all(word[0].isupper() or len(word) <= 3 for word in words):
        # Title case is a name, such as "The Rolling Stones" or "New York", unless all of it is plain words.
        is_plain = in_english and all(is_everyday(word.lower(), "", in_latin_script=False) for word in words)
        return is_plain and any(everyday) and words[0] != "The"
    lower_case = sum(word.islower() and len(word) > 2 for word in words)
    return any(everyday) or lower_case > (1 if is_latin else 0)


def _copied_phrase(pairing: Pairing, row: int) -> Span | None:
    source, text = pairing.rows[row]
    theirs = LATIN_WORD.findall(source)
    shared = set(theirs).intersection(LATIN_WORD.findall(text))
    if len(shared) < PHRASE:
        return None
    phrases = {tuple(theirs[n : n + PHRASE]) for n in range(len(theirs))}
    kept = _kept(pairing, row)
    ours = [word for word in LATIN_WORD.finditer(text) if not overlaps(word.span(), kept)]
    span = None
    for n in range(len(ours) - PHRASE + 1):
        words = tuple(word[0] for word in ours[n : n + PHRASE])
        if words in phrases and sum(w.islower() and len(w) > 2 and w not in UNIVERSAL for w in words) > 2:
            if span and ours[n].start() > span[1]:
                break
            span = (span[0] if span else ours[n].start(), ours[n + PHRASE - 1].end())
    return span


def _kept(pairing: Pairing, row: int) -> list[Span]:
    """Return the spans that may stay untranslated: quotations, and the terms that the glossary asks for."""
    terms = (term for term in candidate_terms(pairing) if term.rule != TermRule.FORBIDDEN)
    return [*quotations(pairing.rows[row][1]), *(span for term in terms for span in in_translation(term, pairing, row))]
