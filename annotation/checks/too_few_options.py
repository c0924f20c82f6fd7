from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if not subject.content.reference and len({option.meaning for option in subject.content.options}) < 2:
        yield "There are fewer than two different options."


CHECK = Check(
    "too-few-options",
    "Too few options",
    "Edit the item, so that it has at least two different options.",
    notice,
    Severity.UNSCORABLE,
)
