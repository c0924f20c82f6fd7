"""Shuffle options without changing what any of them means."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from random import Random

from annotation.domain.item import Content, Texts
from annotation.domain.option_phrases import BY_LANGUAGE, ENGLISH_WORDS, OTHER_LABELS, OTHER_SCRIPTS
from annotation.domain.text import letter

_POINTS_AT_NEIGHBOURS = re.compile("|".join({each.neighbours: 0 for each in BY_LANGUAGE.values()}), re.IGNORECASE)
_POINTS_AT_PLACES = re.compile("|".join({each.places: 0 for each in BY_LANGUAGE.values()}), re.IGNORECASE)
_OTHER_LABELS, _OTHER_SCRIPTS = re.compile(OTHER_LABELS), re.compile(OTHER_SCRIPTS)
_ENGLISH_WORDS = re.compile(ENGLISH_WORDS)
_TWO_WORDS = re.compile(r"[^\W\d_]\S*\s+\S*[^\W\d_]")
_JOINER = (
    r"\s*(?:,\s*(?:and|n?or)\b|[,&+/、]|\b(?i:and|n?or|but not|und|oder|noch|y|o|ni|dan|atau)\b|[和与與或とか])\s*"
)
_LETTER = r"(?:\([A-Ha-h]\)|(?<![A-Za-z#])[A-H](?![A-Za-z0-9#:♯♭]))"
_NUMBER = r"\(?\b[1-9]\b\)?"
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_ORDINAL = f"(?:{'|'.join(_ORDINALS)}|last)"
_OPTION_WORD = r"(?i:option|choice|answer)s?"
# "Both A and B": it stays, and so do A and B.
_NAMES_OTHERS = re.compile(
    rf"{_LETTER}(?:{_JOINER}{_LETTER})+"
    rf"|(?:\b{_OPTION_WORD}|(?i:\bonly|\bsame as))\s+{_LETTER}|{_LETTER}(?=\s+only\b)"
    rf"|\b{_OPTION_WORD}\s+{_NUMBER}(?:{_JOINER}{_NUMBER})*"
    rf"|(?i:\b(?:both|neither|either))\s+(?:{_NUMBER}{_JOINER}{_NUMBER}|[a-h]{_JOINER}[a-h]\b)"
    rf"|^[a-h](?:{_JOINER}[a-h])+\.?$"
    rf"|(?i:\b{_ORDINAL}(?:{_JOINER}{_ORDINAL})*)\s+{_OPTION_WORD}"
)
_FIRST_FEW = re.compile(r"(?:\bof the|^the) first (two|three)(?: (?:option|answer|choice)s)?\W*$", re.IGNORECASE)
_NAME = re.compile(rf"(?<![A-Za-z])(?:[A-Ha-h1-9]|(?i:{_ORDINAL}))(?![A-Za-z])")

# In any language, whatever joins them: "A et B", "sowohl A als auch B", "A와 B", "a) ou b)", "a et b".
_LATIN = r"A-Za-z\u00c0-\u024f\u1e00-\u1eff"
_LABEL = re.compile(
    rf"(?<![{_LATIN}\d#'’.])(?:[A-Z](?![{_LATIN}\d#:♯♭'’]|[ -](?i:major|minor|sharp|flat)\b)|[a-z](?=\)))"
)
_MOST_WORDS_BETWEEN = 2
_SMALL_LABELS = re.compile(r"(?:\w+ )?((?:[a-h], )*[a-h]) ?\S{2,5} ([a-h])\.?")
_ONE_LABEL = re.compile(
    r"(?i:\b(?:nur|seulement|uniquement|s[oó]lo|solamente|soltanto|apenas|somente|alleen|hanya|только|comme|wie|como"
    r"|antwort|r[ée]ponse|respuesta|resposta|risposta|opci[oó]n|opção|opzione|antwoord|optie|jawa[bp]an|pilihan|ответ"
    r"|вариант|not|but|except(?: for)?|than|sauf|hormis|pas|außer|nicht|excep?to|eccetto|salvo|menos|tranne"
    rf"|behalve|kecuali|кроме)(?: la)? |只有|仅|僅|除了?|选项|選項|選択肢|فقط|عدا|باستثناء) ?({_LETTER})"
    rf"|({_LETTER}) ?(?:(?:seulement|uniquement|saha?ja)\b|のみ|だけ|以外|만|[를을]? ?제외|فقط)"
)


@dataclass(frozen=True)
class Ties:
    """What holds an item's options in their places. Positions count from 0."""

    pinned: frozenset[int] = frozenset()
    """The options that cannot move, such as "A and B" and the two that it names."""
    walls: frozenset[int] = frozenset()
    """The pinned options that no other option may pass, such as "None of the above"."""
    is_unknown_language: bool = False
    """Earmark cannot tell whether an option refers to others, so all are pinned."""

    @property
    def is_free(self) -> bool:
        """Whether any option can be moved or removed without changing the meaning of another."""
        return not self.pinned

    def runs(self, count: int) -> list[list[int]]:
        """Return the groups of positions within which an item's `count` options may change places."""
        ends = [-1, *sorted(self.walls), count]
        spans = (range(start + 1, end) for start, end in pairwise(ends))
        return [[position for position in span if position not in self.pinned] for span in spans]

    def allows(self, ids: Sequence[str], order: Sequence[str]) -> bool:
        """Tell whether the options with these ids mean the same when they are shown in this order."""
        groups = [*self.runs(len(ids)), *([position] for position in self.pinned)]
        return len(order) == len(ids) and all({order[n] for n in each} == {ids[n] for n in each} for each in groups)

    def lets_any_move(self, count: int) -> bool:
        return any(len(run) > 1 for run in self.runs(count))


FREE = Ties()


def ties_of(source: Content, language: str, translations: Mapping[str, Texts] | None = None) -> Ties:
    """Find what holds an item's options in place, in its own wording or in any of these translations.

    Option n says the same in every language, so one wording that Earmark can read is enough to shuffle by.
    """
    wordings = [(language, [option.text for option in source.options])]
    wordings += [(code, texts.rows(source)[len(source.turns) :]) for code, texts in (translations or {}).items()]
    count = len(source.options)
    if not any(_is_readable(code, texts, source.question) for code, texts in wordings):
        return Ties(frozenset(range(count)), is_unknown_language=True)
    pinned: set[int] = set()
    walls: set[int] = set()
    for _, texts in wordings:
        if _are_lettered(texts):
            pinned.update(range(count))
        for position, text in enumerate(texts):
            is_wall, named = _references(text, count)
            walls.update([position] * is_wall)
            pinned.update([position, *named] if is_wall or named else ())
    return Ties(frozenset(position for position in pinned if position < count), frozenset(walls))


def shuffled_ids(ids: Sequence[str], ties: Ties, random: Random) -> list[str]:
    """Shuffle the ids of an item's options, as far as its ties allow."""
    order = list(ids)
    for run in ties.runs(len(ids)):
        for position, source in zip(run, random.sample(run, len(run)), strict=True):
            order[position] = ids[source]
    return order


def _is_readable(language: str, texts: Sequence[str], question: str) -> bool:
    """Tell whether Earmark can read these options. Those without words, such as numbers and clips, always pass."""
    if language.partition("-")[0] not in BY_LANGUAGE:
        return not any(character.isalpha() for text in texts for character in text)
    if any(map(_OTHER_SCRIPTS.search, texts)):
        return False
    # A file that states no language is stored as English, so the item must bear that out. One word cannot point at
    # the options above it.
    is_borne_out = language != "en" or any(map(_ENGLISH_WORDS.search, (question, *texts)))
    return is_borne_out or not any(map(_TWO_WORDS.search, texts))


@lru_cache(maxsize=2**12)
def _references(written: str, count: int) -> tuple[bool, frozenset[int]]:
    """Return whether an option points at its neighbours, and the positions of the options that it names."""
    text = " ".join(unicodedata.normalize("NFKC", written).split())
    if _OTHER_LABELS.search(written) or _POINTS_AT_PLACES.search(text):
        return False, frozenset(range(count))
    names = [name for phrase in _NAMES_OTHERS.findall(text) for name in _NAME.findall(phrase)]
    named = {_position_named(name, count) for name in names} | _named_in_any_language(text, count)
    if few := _FIRST_FEW.search(text):
        named.update(range(2 if few[1].lower() == "two" else 3))
    return bool(_POINTS_AT_NEIGHBOURS.search(text)), frozenset(named)


def _named_in_any_language(text: str, count: int) -> set[int]:
    """Return the positions that a text names by letter. A pair needs both to exist: "E to G" names none of four."""
    labels = [found for found in _LABEL.finditer(text) if _position_named(found[0], count) < count]
    pairs = [
        (one[0], other[0])
        for one, other in pairwise(labels)
        if one[0] != other[0] and len(re.findall(r"\w+", text[one.end() : other.start()])) <= _MOST_WORDS_BETWEEN
    ]
    small = _SMALL_LABELS.fullmatch(text)
    phrases = [*pairs, *_ONE_LABEL.findall(text), small.groups() if small else ()]
    return {_position_named(name, count) for phrase in phrases for name in re.findall("[A-Za-z]", "".join(phrase))}


def _are_lettered(texts: Sequence[str]) -> bool:
    """Tell whether each option starts with its letter. Shuffled, "(A) Dog" would contradict the label beside it."""
    return all(
        re.match(rf"\(?{letter(position)}(?:[).:](?:\s|$)|$)", text.strip(), re.IGNORECASE)
        for position, text in enumerate(texts)
    )


def _position_named(name: str, count: int) -> int:
    name = name.lower()
    if name == "last":
        return count - 1
    if name in _ORDINALS:
        return _ORDINALS.index(name)
    return int(name) - 1 if name.isdigit() else ord(name) - ord("a")
