from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    for media in subject.content.all_media():
        if media.asset is None and media.path.strip():
            yield f"No file was found for “{media.path}”."


CHECK = Check(
    "missing-media",
    "Missing media",
    "Upload the missing files, with the names that the items use.",
    notice,
    Severity.UNSHOWABLE,
)
