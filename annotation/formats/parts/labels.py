"""The labels that files put before options: "A. ", "(b) ", "C:", "1) ", or just "D "."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from annotation.domain.text import letter

_SPACE = "[ \t\u00a0\u3000]"
_LABEL = re.compile(
    r"(\s*(?:([(（])|(\[))?)([A-Za-z]|[1-9]\d?)"
    rf"((?(2)[)）](?:\.(?= ))?{_SPACE}?|(?(3)\]{_SPACE}?|(?:[.):、．：]{_SPACE}?| [-–] | ))))"
)
_USUAL = {("(", ") "), ("", ". "), ("", ") "), ("", ": "), ("(", ")")}
_INITIAL = re.compile(r"[A-Za-z]\.")
_CHORD = re.compile(r"(?:maj|min|h?dim|aug|sus)(?:or|\d|\b)|(?:7|9|11|13)\Z")
# After a lone letter, these show that the letter is a note, or the name of a speaker or a clip.
_AFTER_A_NOTE = re.compile(
    r"(?:major|minor|dur|moll|majeur|mineur|mayor|menor|maggiore|minore|maior|大调|小调|大調|小調|長調|短調|메이저|마이너)\b"
    r"|(?:flat|sharp|natural|maj|min|m|dim|aug|diminished|augmented|dominant|blues|pentatonic|ionian|dorian|phrygian"
    r"|lydian|mixolydian|aeolian|locrian|harmonic|melodic|seventh|7th|#|♯|♭)"
    r"(?:\d*\Z| (?:major|minor|chord|scale|mode|7))",
    re.IGNORECASE,
)
_AFTER_A_NAME = re.compile(
    r"(?:is|was|has|had|does|did|will|and|or|then|before|after|only|speaks|says|sounds|comes|plays|starts)\b"
    r"|(?:.*\W)?[A-Z]\Z"
)


class Label(NamedTuple):
    opening: str
    mark: str
    closing: str

    def __str__(self) -> str:
        return self.opening + self.mark + self.closing

    @property
    def position(self) -> int:
        return int(self.mark) - 1 if self.mark.isdecimal() else ord(self.mark.upper()) - ord("A")

    @property
    def is_bare(self) -> bool:
        """Whether only a space or a dash follows the mark, so that it may as well be a word."""
        return self.closing.startswith(" ")

    @property
    def is_usual(self) -> bool:
        """Whether release 0.1.0 knew this style."""
        return self.mark.isupper() and (self.opening, self.closing) in _USUAL

    def at(self, position: int) -> str:
        """Write the label of the option at a position, in this label's style."""
        mark = str(position + 1) if self.mark.isdecimal() else letter(position)
        return self.opening + (mark.lower() if self.mark.islower() else mark) + self.closing


def label_at(text: str, start: int = 0) -> Label | None:
    found = _LABEL.match(text, start)
    if found is None:
        return None
    label = Label(found[1], found[4], found[5])
    # "1.5", "1:30" and "1 time" are values.
    is_tight = not label.closing[-1].isspace() and label.closing not in ("、", ")", "）")
    return None if label.mark.isdecimal() and (label.is_bare or is_tight) else label


def marks_in_order(texts: Sequence[str]) -> tuple[Label, ...]:
    """Return what looks like a label before each text, if these count up from the first. Otherwise return none."""
    # Most options have no labels, and the second shows that best: many a first begins with the word "A".
    if len(texts) < 2 or texts[1].lstrip(" \t([（")[:1] not in ("B", "b", "2"):
        return ()
    labels = []
    for position, text in enumerate(texts):
        label = label_at(text)
        if label is None or label.position != position:
            return ()
        labels.append(label)
    return tuple(labels) if len({label.mark.isdecimal() for label in labels}) == 1 else ()


def labels_of(texts: Sequence[str], *, is_labelled: bool = False) -> tuple[Label, ...]:
    """Return the options' labels, or none if what looks like labels belongs to the texts.

    `is_labelled` says that most other items of the file have labels.
    """
    if not (labels := marks_in_order(texts)):
        return ()
    rests = [text[len(str(label)) :] for text, label in zip(texts, labels, strict=False)]
    closings = {label.closing for label in labels}
    # Options that are nothing but "(A)" and "(B)" stay so, as do "A.D." and "B.C.", and the chords "A:min" and "B:maj".
    if not any(rests) or (closings == {"."} and all(map(_INITIAL.match, rests))):
        return ()
    if closings == {":"} and all(map(_CHORD.match, rests)):
        return ()
    bare = [rest for rest, label in zip(rests, labels, strict=True) if label.is_bare]
    if (bare or labels[0].mark.isdecimal()) and len(set(rests)) == 1:
        return ()
    if len(bare) == len(labels):
        is_phrase = len(labels) == 2 and not is_labelled and bare[0][:1].islower()
        if is_phrase or any(map(_AFTER_A_NOTE.match, bare)) or all(map(_AFTER_A_NAME.match, bare)):
            return ()
    return labels
