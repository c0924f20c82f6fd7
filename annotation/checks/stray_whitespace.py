import re
from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject
from annotation.domain.text import letter

_STRAY = re.compile(r"\A\s|\s\Z|\S {2,}\S|[\u200b\ufeff]")


def notice(subject: Subject) -> Iterator[str]:
    if any(turn.text.strip() and _STRAY.search(turn.text) for turn in subject.content.turns):
        yield "The question has stray or invisible spaces."
    for position, option in enumerate(subject.content.options):
        if not option.is_empty and _STRAY.search(option.text):
            yield f"Option {letter(position)} has stray or invisible spaces."


CHECK = Check(
    "stray-whitespace",
    "Extra or invisible spaces",
    "Remove the spaces. A scorer that compares texts exactly could mark a correct reply as wrong.",
    notice,
    Severity.WARNING,
)
