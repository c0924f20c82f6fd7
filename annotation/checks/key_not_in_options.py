from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    content = subject.content
    if content.stray_key is not None and not content.has_rival_keys:
        yield f"The key, “{content.stray_key}”, is not one of the options."


CHECK = Check(
    "key-not-in-options",
    "Key is not an option",
    "Edit the item. Choose the correct option as its key, or add that option.",
    notice,
    Severity.UNSCORABLE,
)
