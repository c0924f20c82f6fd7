from collections.abc import Iterator

from annotation.domain.findings import Check, Subject
from annotation.domain.text import letter


def notice(subject: Subject) -> Iterator[str]:
    for position, option in enumerate(subject.content.options):
        if option.is_empty:
            yield f"Option {letter(position)} is empty."


CHECK = Check("empty-option", "Empty option", "Edit the item, and fill in or remove the empty option.", notice)
