from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.content.has_several_keys:
        yield f"The file gives {subject.content.stray_key}. An item can be scored only if one option is right."


CHECK = Check(
    "several-keys",
    "Several right options",
    "Edit the item so that one option is right, and choose it as the key.",
    notice,
    Severity.UNSCORABLE,
)
