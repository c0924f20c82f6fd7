from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.content.has_two_keys:
        yield f"The file gives {subject.content.stray_key}."


CHECK = Check("keys-disagree", "Two different keys", "Choose the right option.", notice, Severity.UNSCORABLE)
