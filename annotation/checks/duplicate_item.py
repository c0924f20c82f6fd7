from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.twin:
        yield f"It has the same question, media and options as {subject.twin}."


CHECK = Check(
    "duplicate-item",
    "Duplicate item",
    "Drop one of the two items, or the question will count twice.",
    notice,
    Severity.WARNING,
)
