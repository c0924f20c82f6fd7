from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    for media in subject.content.all_media():
        if media.asset and media.asset in subject.media_faults:
            yield f"“{media.path}” cannot be used: {subject.media_faults[media.asset]}."


CHECK = Check(
    "broken-media",
    "Broken media",
    "Replace the file with one that can be played or shown.",
    notice,
    Severity.UNSHOWABLE,
)
