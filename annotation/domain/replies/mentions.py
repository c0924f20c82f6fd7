"""Find where a reply names an option: by its text, its letter or its number."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotation.domain.item import Content

# Scripts that put no spaces between words.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = rf"[^\W_{_UNSPACED}]"
_IS_WORD = re.compile(_WORD)
_GOES_ON = re.compile(rf"{_WORD}|[#♯♭]|[.,:]\d|-{_WORD}")
_WENT_BEFORE = re.compile(rf"(?:{_WORD}|{_WORD}['-]|\d[.,:])$")
_NOTE = re.compile(r"[A-G][#b♯♭]?[Mm]?\d*|[IV]{1,3}|[iv]{1,3}")
_HAS_LETTER = re.compile(r"^[A-H]$|(?<![\w'])(?:[B-H]|(?<=.)A|A(?! [a-z])|A(?= m(?:aj|in)or))(?![^\W\d]|')")
_ARTICLE = re.compile(r"^(?:an?|the) (?!m(?:aj|in)or|flat|sharp)(?=\w{3})", re.IGNORECASE)

_OPTION = r"option|choice|answer|alternative|opción|pilihan|antwort|选项|選項|選択肢|オプション"
_MEDIA = r"audio(?: clip)?|clip|recording|sample|image|picture|photo|video|音频|音頻|音声|オーディオ|图片|画像|クリップ"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_ORDINAL = rf"{'|'.join(_ORDINALS)}|last|1st|2nd|3rd|[4-9]th"
_CARDINALS = ("one", "two", "three", "four", "five", "six")
_NUMERALS = "一二三四五六七八九"
_END = rf"(?!{_WORD}|[#♯♭']|[.,:]\d)"

_LABELLED = re.compile(
    rf"(?!(?<={_WORD})\(s\))\( ?([A-Za-z]) ?\)"
    rf"|(?i:(?:{_OPTION.replace('answer|', '')}|(?:{_MEDIA})(?! (?-i:I) )) ?)([A-Z]){_END}"
)
_LETTER = re.compile(rf"(?<!{_WORD})(?<!['-])([A-Z]){_END}(?!-{_WORD}|\.[A-Za-z]\.)")
_SMALL_LETTER = re.compile(r"(?i:(?:answer|option|choice)(?: is)?:? )([a-z])(?=[.)]?$)|^([a-z])(?=[.)] )")
_NUMBERED = re.compile(
    rf"(?<!{_WORD})(?:{_OPTION}|(?P<media>{_MEDIA}))[ _]?(?:number |no\. ?|#)?"
    rf"(?P<n>[1-9{_NUMERALS}]|(?:{'|'.join(_CARDINALS)})(?=[.,!]|$| (?:is|or|and)\b)){_END}"
    rf"|(?<!{_WORD})(?P<n2>{_ORDINAL}) (?:one|{_OPTION}|(?P<media2>{_MEDIA}))\b"
    rf"|(?:^|\bthe )(?P<n3>{_ORDINAL})(?=[.,!]|$| (?:or|and|is)\b)"
    rf"|第(?P<n4>[1-9{_NUMERALS}])(?:[个個项項段张張条]|$)|(?<![\d十])(?P<n5>[1-9{_NUMERALS}])(?:番目?|つ目)",
    re.IGNORECASE,
)
_COUNTS_THINGS = re.compile(rf"\b(?:{_ORDINAL})\b|(?:{_MEDIA}) ?\d|第[\d{_NUMERALS}]|番目|つ目", re.IGNORECASE)
# A lone capital is a label only among such neighbours. Elsewhere it is an article, a note or a vitamin.
_BEFORE_LABEL = re.compile(
    rf"(?:^|[^\w ] ?|[{_UNSPACED}] ?|'s |\b(?:is|be|was|or|and|nor|not|isn't|but|so|with|than|choose|chose|pick|select"
    r"|say|guess|think|answer|letter|probably|possibly|likely|maybe|perhaps|definitely|either|both|neither"
    r"|between|instead of|ist|lautet|oder|und|es|la|o|y|ialah|adalah|atau|dan) )$",
    re.IGNORECASE,
)
_AFTER_LABEL = re.compile(
    rf"$| ?[^\w ]| ?[{_UNSPACED}]| (?:is|isn't|was|or|and|nor|but|because|since|as|seems|would|has|matches|fits|rather"
    r"|instead|ist|oder|und|es|o|y|atau|dan)\b"
)
_OPENS_AN_ASIDE = re.compile(r"A [\"“(][a-z -]{1,30}[\"”)] [a-z]")
_STANDS_FOR_AN_OPTION = re.compile(r"$|[.。\n]| is\b|です")
# As options, these are also the commonest of words.
_SMALL_WORDS = {"a", "i", "no", "one", "none", "both", "neither", "it"}
REACH = 60


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    position: int
    """The position of the option that is named. A letter may point beyond the last."""
    is_text: bool = False


def has_letters(texts: Sequence[str]) -> bool:
    """Whether the options speak of letters themselves, as notes, chords and "Speaker B" do."""
    return any(_HAS_LETTER.search(text) for text in texts)


def mentions_in(said: str, content: Content, texts: Sequence[str], by_letter: bool) -> list[Mention]:
    """Return the mentions of options, in order. Of two that overlap, keep the longer, and then an option's text."""
    worded = list(_by_text(said, texts))
    if by_letter:
        worded = [mention for mention in worded if not _LETTER.fullmatch(said, mention.start, mention.end)]
    found = [*worded, *_by_letter(said, texts, worded, by_letter), *_by_number(said, content, texts)]
    taken, kept = bytearray(len(said)), []
    for mention in sorted(found, key=lambda each: (each.start - each.end, not each.is_text)):
        if not any(taken[mention.start : mention.end]):
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
            kept.append(mention)
    return sorted(kept, key=lambda each: each.start)


def _by_text(said: str, texts: Sequence[str]) -> Iterator[Mention]:
    bare = [text.rstrip(".。") or text for text in texts]
    short = [_ARTICLE.sub("", text) for text in bare]
    # The dotted capital is the one letter that grows when it is lowered.
    lowered = said.replace("İ", "I").lower()
    for position, text in enumerate(bare):
        forms = {text, short[position]} if len(set(short)) == len(set(bare)) else {text}
        has_case = _NOTE.fullmatch(text) or any(other != text and other.lower() == text.lower() for other in bare)
        for form in filter(None, forms):
            within, form = (said, form) if has_case else (lowered, form.replace("İ", "I").lower())
            start = -1
            while (start := within.find(form, start + 1)) >= 0:
                if _stands_alone(said, start, start + len(form)):
                    yield Mention(start, start + len(form), position, is_text=True)


def _stands_alone(said: str, start: int, end: int) -> bool:
    if _IS_WORD.match(said, start) and _WENT_BEFORE.search(said[max(start - 2, 0) : start]):
        return False
    if _IS_WORD.match(said, end - 1) and _GOES_ON.match(said, end):
        return False
    return said[start:end].lower() not in _SMALL_WORDS or bool(_AFTER_LABEL.match(said, end))


def _by_letter(said: str, texts: Sequence[str], worded: Sequence[Mention], by_letter: bool) -> Iterator[Mention]:
    for found in _LABELLED.finditer(said):
        yield Mention(*found.span(), ord((found[1] or found[2]).upper()) - ord("A"))
    may_be_notes = has_letters(texts) and not by_letter
    starts = {(mention.start, mention.position) for mention in worded}
    for found in _LETTER.finditer(said):
        (start, end), position = found.span(), ord(found[1]) - ord("A")
        # "C. D" is the label C and its own text, even among notes.
        if said[end : end + 2] in (". ", ") ", ": ") and (end + 2, position) in starts:
            yield Mention(start, end + 1, position)
        elif _OPENS_AN_ASIDE.match(said, start) and not any(at == end + 2 for at, _ in starts):
            continue
        elif not may_be_notes and position < len(texts) and _is_label(said, start, end):
            yield Mention(start, end, position)
    for found in () if may_be_notes else _SMALL_LETTER.finditer(said):
        group = found.lastindex or 0
        yield Mention(*found.span(group), ord(found[group]) - ord("a"))


def _is_label(said: str, start: int, end: int) -> bool:
    return bool(_AFTER_LABEL.match(said, end) and _BEFORE_LABEL.search(said[max(start - REACH, 0) : start]))


def _by_number(said: str, content: Content, texts: Sequence[str]) -> Iterator[Mention]:
    # "The second clip" is then what the question is about, and not the second option.
    if any(_COUNTS_THINGS.search(text) for text in texts):
        return
    clips, are_media = sum(len(turn.media) for turn in content.turns), any(option.media for option in content.options)
    for found in _NUMBERED.finditer(said):
        name = next(filter(None, found.group("n", "n2", "n3", "n4", "n5"))).lower()
        # "Answer 3" is the option that says 3, and not the third.
        is_an_option = found[0].lower().startswith("answer") and name in map(str.lower, texts)
        means_a_turn = not are_media and (clips > 1 or not _STANDS_FOR_AN_OPTION.match(said, found.end()))
        if is_an_option or (means_a_turn and (found["media"] or found["media2"])):
            continue
        yield Mention(*found.span(), _position_of(name, len(texts)))


def _position_of(name: str, options: int) -> int:
    for names in (_ORDINALS, _CARDINALS, _NUMERALS):
        if name in names:
            return names.index(name)
    return int(name[0]) - 1 if name[0].isdigit() else options - 1 if name == "last" else options
