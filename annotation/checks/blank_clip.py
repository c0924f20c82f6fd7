from collections.abc import Iterator

from annotation.domain.findings import Check, RequiredPart, Severity, Subject


def notice(subject: Subject) -> Iterator[str]:
    if subject.lacks(RequiredPart.CLIP) or any(not media.path.strip() for media in subject.content.all_media()):
        yield "The clip is blank: no media file is named for it."


CHECK = Check("blank-clip", "No clip is named", "Edit the item, and upload its clip.", notice, Severity.UNSHOWABLE)
