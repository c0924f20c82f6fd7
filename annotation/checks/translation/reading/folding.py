"""Text with case and width taken out, which still knows where each character was stored."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

Span = tuple[int, int]

# Soft hyphens, zero-width characters, direction marks, and Arabic's stretching stroke.
_INVISIBLE = re.compile("[\u00ad\u061c\u0640\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_VARIANTS = str.maketrans("’‘‐‑", "''--")


@dataclass(frozen=True)
class Folded:
    text: str
    origins: Sequence[Span] | None = None
    """The span of stored text behind each character. None where they correspond one to one."""

    def stored(self, start: int, end: int) -> Span:
        return (start, end) if self.origins is None else (self.origins[start][0], self.origins[end - 1][1])


@lru_cache(maxsize=4096)
def fold(text: str) -> Folded:
    if text.isascii():
        return Folded(text.lower())
    if unicodedata.is_normalized("NFKC", text) and not _INVISIBLE.search(text):
        lowered = text.casefold()
        if len(lowered) == len(text):
            return Folded(lowered.translate(_VARIANTS))
    starts = [index for index, character in enumerate(text) if index == 0 or not _attaches(character)]
    pieces, origins = [], []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        piece = _fold_cluster(text[start:end])
        pieces.append(piece)
        origins += [(start, end)] * len(piece)
    return Folded("".join(pieces), origins)


@lru_cache(maxsize=4096)
def bare(text: str) -> str:
    """Return the text without case, spacing, width or a closing full stop, for comparing."""
    return "".join(fold(text).text.split()).rstrip(".。।")


def is_blank(text: str) -> bool:
    return not text[:1].isalnum() and not fold(text).text.strip()


def overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


@lru_cache(maxsize=16384)
def _fold_cluster(cluster: str) -> str:
    folded = unicodedata.normalize("NFKC", _INVISIBLE.sub("", cluster)).casefold()
    return folded.replace("i\u0307", "i").translate(_VARIANTS)


@lru_cache(maxsize=16384)
def _attaches(character: str) -> bool:
    """Tell whether a character joins the one before it, as accents, half-width voicing marks and Hangul vowels do."""
    first = unicodedata.normalize("NFKD", character)[0]
    return bool(unicodedata.combining(first)) or "\u1160" <= character <= "\u11ff"
