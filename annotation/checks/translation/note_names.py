import re
from collections.abc import Iterator

from annotation.checks.translation.reading.folding import Span, fold
from annotation.checks.translation.reading.rows import base_language, quoted, row_name, written_rows
from annotation.domain.text import gettext_noop as _
from annotation.domain.text import letter
from annotation.domain.translations import Pairing, Remark, TextSpan, translation_check

# Where English B is H, and B is English B flat.
WITH_H = frozenset({"de", "gsw", "pl", "cs", "sk", "sl", "hr", "sr", "hu", "fi", "et", "da", "no", "nb", "nn"})
# A label such as B:min7 is a notation of its own, the same in every language.
_NOTE = re.compile(
    r"(?<![\w#&])(?P<name>[BH]|[bh](?=-?(?:[Mm]oll|[Dd]ur)))(?P<flat>b|♭|[ -][Ff]lat)?"
    r"(?=(?:m|M|maj|min|dim|aug|sus|add|moll|dur)?(?:\d|\b|(?<=♭)))(?![#♯]|:\S|[ -]sharp|\.\w|\w{6})"
)
_MUSIC = re.compile(
    r"\b(?:note|chord|key|major|minor|scale|pitch|tun(?:ed|ing)|root|tonic|dur\b|moll|ton(?:art)?\b|akkord)"
)
_LABELLED = re.compile(r"(?i)(?:speaker|option|person|clip|section|part|plan|side|audio|sprecher(?:in)?|teil|z\.) $")


@translation_check(
    "note-names",
    _("The musical notes B and H are confused"),
    _("The English note B is called H in German and some other languages. There, B means B flat."),
)
def note_names(pairing: Pairing) -> Iterator[Remark]:
    source_has_h, has_h = (base_language(tag) in WITH_H for tag in (pairing.source_language, pairing.language))
    if source_has_h == has_h or not _is_about_notes(pairing):
        return
    turns = len(pairing.source.turns)
    are_letters = all(option.text.strip() == letter(n) for n, option in enumerate(pairing.source.options))
    for row, source, text in written_rows(pairing):
        if are_letters and row >= turns:
            return
        theirs = _notes(source, source_has_h)
        ours = _notes(text, has_h)
        if len(theirs) == 1 and (wrong := next((span for note, span in ours.items() if note not in theirs), None)):
            ((note, span),) = theirs.items()
            right = {"B": "H", "B flat": "B"}[note] if has_h else note
            yield Remark(
                f"{row_name(pairing, row)} has the note {quoted(text[slice(*wrong)])}, "
                f"but the source's {quoted(source[slice(*span)])} is called {right} in this language.",
                [TextSpan(row, *span, in_source=True), TextSpan(row, *wrong)],
            )


def _is_about_notes(pairing: Pairing) -> bool:
    return any(_MUSIC.search(fold(source).text) for source, _text in pairing.rows)


def _notes(text: str, has_h: bool) -> dict[str, Span]:
    """Find the notes B and B flat in a text, and return their spans by English name."""
    notes: dict[str, Span] = {}
    for found in _NOTE.finditer(text):
        if not _LABELLED.search(text, max(found.start() - 12, 0), found.start()):
            is_flat = found["flat"] or (has_h and found["name"] in "Bb")
            notes.setdefault("B flat" if is_flat else "B", found.span())
    return notes
