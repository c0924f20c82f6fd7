from collections import defaultdict
from collections.abc import Iterator

from annotation.domain.findings import Check, Subject
from annotation.domain.text import letter


def notice(subject: Subject) -> Iterator[str]:
    letters = defaultdict(list)
    for position, option in enumerate(subject.content.options):
        if not option.is_empty:
            letters[option.meaning].append(letter(position))
    for *others, last in letters.values():
        if others:
            yield f"Options {', '.join(others)} and {last} are the same."


CHECK = Check("duplicate-options", "Duplicate options", "Reword or remove the repeated option.", notice)
