"""Finding a glossary's terms, with their endings, inside compounds, and in text without spaces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from annotation.checks.translation.reading.folding import Span, fold
from annotation.checks.translation.reading.rows import base_language
from annotation.checks.translation.reading.scripts import HANGUL, LATIN, LATIN_LETTER, WITHOUT_SPACES, script_of
from annotation.domain.translations import Pairing, Term, TermRule, TextSpan

COMPOUNDING = frozenset({"de", "gsw", "lb", "nl", "af", "sv", "da", "no", "nb", "nn", "is", "fi", "et", "hu"})
# A term this short turns up by chance inside other words.
SHORT_TERM = 3
_ENDINGS = {"en": "s|es|d|ed|ing", "es": "s|es", "pt": "s|es", "fr": "s|x|e|es"}
_PREFIXES = {"ARABIC": "[وف]?(?:[بك]?ال|لل|[بكل])?", "HEBREW": "[ובכלמשה]{0,3}"}
_UMLAUTS = str.maketrans("äöü", "aou")


def find_term(term: str, text: str, language: str, *, inflected: bool = False) -> list[Span]:
    """Return the spans of a term in the stored text. `inflected` also accepts it with any affix, or an umlaut."""
    folded, needle = fold(text), _needle(term)
    haystack = folded.text
    if inflected and base_language(language) == "de":
        haystack, needle = haystack.translate(_UMLAUTS), needle.translate(_UMLAUTS)
    if not needle or needle.partition(" ")[0] not in haystack:
        return []
    pattern = _pattern(needle, base_language(language), inflected)
    return [folded.stored(*found.span("term")) for found in pattern.finditer(haystack)]


def candidate_terms(pairing: Pairing) -> Iterator[Term]:
    """Quickly pick the terms that may occur in a pairing. A glossary may hold thousands, and an item has a few."""
    return terms_among(pairing.glossary, (text for row in pairing.rows for text in row))


def terms_among(glossary: Sequence[Term], texts: Iterable[str]) -> Iterator[Term]:
    """Yield every term that may occur in the texts, and a few that do not."""
    everything = "\n".join(fold(text).text for text in texts).translate(_UMLAUTS) if glossary else ""
    for term in glossary:
        if _first_word(term.source) in everything or _first_word(term.target) in everything:
            yield term


def in_source(term: Term, pairing: Pairing, row: int) -> list[Span]:
    return find_term(term.source, pairing.rows[row][0], pairing.source_language)


def in_translation(term: Term, pairing: Pairing, row: int) -> list[Span]:
    wanted = term.source if term.rule == TermRule.KEEP else term.target
    return find_term(wanted, pairing.rows[row][1], pairing.language, inflected=term.rule == TermRule.REQUIRED)


def glossary_marks(pairing: Pairing) -> list[tuple[Term, list[TextSpan]]]:
    """Return every term that occurs in the source or the translation, with its marks, whether at fault or not."""
    found = []
    for term in candidate_terms(pairing):
        marks = []
        for row in range(len(pairing.rows)):
            marks += [TextSpan(row, *span, in_source=True) for span in in_source(term, pairing, row)]
            marks += [TextSpan(row, *span) for span in in_translation(term, pairing, row)]
        if marks:
            found.append((term, marks))
    return found


def _needle(term: str) -> str:
    return " ".join(fold(term).text.split())


@lru_cache(maxsize=65536)
def _first_word(term: str) -> str:
    # No stored text has NUL, so an absent term is never found.
    return _needle(term).partition(" ")[0].translate(_UMLAUTS) or "\0"


@lru_cache(maxsize=4096)
def _pattern(needle: str, language: str, inflected: bool) -> re.Pattern[str]:
    between = r"\w{0,3}[\s-]*" if inflected else r"[\s-]*"
    term = f"(?P<term>{between.join(map(re.escape, needle.split(' ')))})"
    script = next(filter(None, map(script_of, needle)), LATIN)
    if script in WITHOUT_SPACES or script == HANGUL:
        return re.compile(term)
    # A Latin word ends where Chinese begins, with no space between.
    letter = f"[0-9{LATIN_LETTER}]" if script == LATIN else r"\w"
    is_short = len(needle) <= SHORT_TERM
    if (inflected or language in COMPOUNDING) and not is_short:
        return re.compile(term)
    ending = _ENDINGS.get(language, "s" if is_short else f"{letter}{{1,3}}") if len(needle) > 2 else ""
    if language in COMPOUNDING and len(needle) == SHORT_TERM:
        return re.compile(f"(?:(?<!{letter})|(?={re.escape(needle)}(?:e|en|es|s)?(?!{letter}))){term}")
    return re.compile(f"(?<!{letter}){_PREFIXES.get(script, '')}{term}(?=(?:{ending})?(?!{letter}))")
