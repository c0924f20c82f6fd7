import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from annotation.checks.translation.reading.folding import bare, is_blank
from annotation.checks.translation.reading.rows import whole_row
from annotation.checks.translation.reading.scripts import LATIN_LETTER
from annotation.domain.item import Option
from annotation.domain.text import gettext_noop as _
from annotation.domain.text import letter, tidy
from annotation.domain.translations import Pairing, Remark, TranslationCheck

# In music, case carries meaning: CM7 is not Cm7, IV is not iv, and in German A is major and a is minor.
_CHORD = re.compile(rf"(?<![{LATIN_LETTER}])(?:[A-H][#b♯♭]?m?\d*|[IV]{{1,4}})(?![{LATIN_LETTER}])", re.IGNORECASE)
_ARTICLE = re.compile(r"\b[Aa] (?!major|minor|chord|flat|sharp)(?=[a-z])|\bI (?=[a-z])(?!chord)|\bam\b")


def notice(pairing: Pairing) -> Iterator[Remark]:
    options, turns = pairing.source.options, len(pairing.source.turns)
    texts = [text for _source, text in pairing.rows[turns:]]
    alike = defaultdict(list)
    for position, (option, text) in enumerate(zip(options, texts, strict=True)):
        if not is_blank(text):
            alike[bare(text).replace("ı", "i"), tuple(media.identity for media in option.substance)].append(position)
    for positions in alike.values():
        pairs = [
            (a, b) for a, b in combinations(positions, 2) if _collapsed(options[a], options[b], texts[a], texts[b])
        ]
        if collapsed := sorted({position for pair in pairs for position in pair}):
            *others, last = map(letter, collapsed)
            marks = [whole_row(pairing, turns + position) for position in collapsed]
            yield Remark(f"Options {', '.join(others)} and {last} differ in the source and are the same here.", marks)


def _collapsed(one: Option, other: Option, text: str, other_text: str) -> bool:
    if one.meaning == other.meaning:
        return False
    if bare(one.text) == bare(other.text):
        # The source itself tells them apart only by case or spacing.
        return tidy(text) == tidy(other_text)
    are_chords = _chords(_ARTICLE.sub("", one.text)) and _chords(_ARTICLE.sub("", other.text))
    return not (are_chords and _chords(text) != _chords(other_text))


def _chords(text: str) -> list[str]:
    return _CHORD.findall(unicodedata.normalize("NFKC", text))


CHECK = TranslationCheck(
    "options-collapsed",
    _("Different options have the same translation"),
    _("Reword these options, so that they differ as they do in the source."),
    notice,
    blocks_validation=True,
)
