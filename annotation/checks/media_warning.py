from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject

_LISTEN = "Listen to the clip. Replace the file, unless it is meant to sound like this."


def media_warning(code: str, title: str, advice: str = _LISTEN) -> Check:
    """Build a check that reports what the media probe noticed under the same id."""

    def notice(subject: Subject) -> Iterator[str]:
        for media in subject.content.all_media():
            if phrase := subject.media_warnings.get(media.identity, {}).get(code):
                yield f"“{media.path}” {phrase}."

    return Check(code, title, advice, notice, Severity.WARNING)
