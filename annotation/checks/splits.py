from collections.abc import Iterator

from annotation.domain.findings import Severity, Subject, item_check


@item_check(
    "clip-in-two-splits",
    "Clip in two splits",
    "A model could hear a test clip during training. Give these items the same split, or drop them from one split.",
    Severity.WARNING,
    is_stored=False,
)
def clip_in_two_splits(subject: Subject) -> Iterator[str]:
    if subject.other_splits:
        yield f"One of its clips is also used in the split {' and '.join(subject.other_splits)}."
