from collections.abc import Iterator

from annotation.domain.findings import Check, RequiredPart, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.lacks(RequiredPart.KEY):
        yield "The key is blank, though other items in the file have one."


CHECK = Check(
    "blank-key",
    "Answer key is missing",
    "Edit the item, and choose the correct option as its key.",
    notice,
    Severity.UNSCORABLE,
)
