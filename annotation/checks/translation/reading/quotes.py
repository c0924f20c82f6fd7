import re
from functools import lru_cache

from annotation.checks.translation.reading.folding import Span, fold

# A single quotation mark opens only before a word and closes only after one, unlike an apostrophe.
_QUOTATION = re.compile(
    r"""
    "([^"]{1,300})" | „([^“”]{1,300})[“”] | “([^“”]{1,300})” | «([^«»]{1,300})» | »([^«»]{1,300})«
    | 「([^「」]{1,300})」 | 『([^『』]{1,300})』
    | (?<![\w'’.,!?)])['‘](?=\S)((?:[^'‘’]|(?<=\w)['’](?=\w)){1,300})(?<=\S)['’](?!\w)
    """,
    re.VERBOSE,
)
_ASKS_FOR_WORDS = re.compile(
    r"\b(?:which|what|identify) (?:of |these |the |following |an? |pair )*(?:words?|phrases?)\b"
    r".*\b(?:appear|stress|unstress|emphasi[sz]ed|said|say|spoken|heard?|repeat|pronounce|rhyme|occur|comes? )"
)


@lru_cache(maxsize=1024)
def quotations(text: str) -> tuple[Span, ...]:
    """Return the spans between quotation marks. The strings of a list in brackets are labels, not quotations."""
    if text.lstrip().startswith(("['", '["')):
        return ()
    return tuple(found.span(found.lastindex or 0) for found in _QUOTATION.finditer(text))


def asks_for_spoken_words(question: str) -> bool:
    """Whether an English question's options are words from the clip, as in "Which word appears first?"."""
    text = fold(question).text
    return "describe" not in text and bool(_ASKS_FOR_WORDS.search(text))
