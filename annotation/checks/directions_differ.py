from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.misalignment:
        yield subject.misalignment


CHECK = Check(
    "directions-differ", "Directions do not line up", "Each needs a review of its own.", notice, Severity.WARNING
)
