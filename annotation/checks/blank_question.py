from collections.abc import Iterator

from annotation.domain.findings import Check, RequiredPart, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    turns = subject.content.turns
    empty = [number for number, turn in enumerate(turns, 1) if not turn.text.strip() and not turn.media]
    if subject.lacks(RequiredPart.QUESTION) or len(empty) == len(turns):
        yield "The question is blank."
    else:
        yield from (f"Turn {number} of the question is blank." for number in empty)


CHECK = Check("blank-question", "Blank question", "Edit the item, and write the question.", notice, Severity.UNSCORABLE)
