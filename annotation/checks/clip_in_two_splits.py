from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.other_splits:
        yield f"One of its clips is also used in the split {' and '.join(subject.other_splits)}."


CHECK = Check(
    "clip-in-two-splits",
    "Clip in two splits",
    "A model could hear a test clip during training. Give these items the same split, or drop them from one split.",
    notice,
    Severity.WARNING,
    is_stored=False,
)
