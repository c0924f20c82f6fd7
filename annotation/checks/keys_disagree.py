from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.content.has_two_keys:
        yield f"The file gives {subject.content.stray_key}."


CHECK = Check(
    "keys-disagree",
    "Two different keys",
    "Edit the item, and choose the correct option as its key.",
    notice,
    Severity.UNSCORABLE,
)
