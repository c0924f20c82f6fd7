from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.misalignment:
        yield subject.misalignment


CHECK = Check(
    "directions-differ",
    "Directions of one question differ",
    "Review each direction separately. A review of one does not count for the others.",
    notice,
    Severity.WARNING,
)
