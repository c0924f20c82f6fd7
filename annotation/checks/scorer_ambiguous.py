from collections.abc import Iterator

from annotation.domain.findings import Check, Severity, Subject
from annotation.domain.scoring import mmau_accepts
from annotation.domain.text import letter


def notice(subject: Subject) -> Iterator[str]:
    key, options = subject.content.key_option, subject.content.options
    if subject.scorer != "mmau" or key is None:
        return
    for position, option in enumerate(options):
        if option.meaning != key.meaning and mmau_accepts(option.text, key.text, (each.text for each in options)):
            yield f"The benchmark's scorer would count option {letter(position)} as right: it has the key's words."


CHECK = Check(
    "scorer-ambiguous",
    "The scorer would accept a wrong option",
    "Reword that option or the correct one, so that they do not contain the same words.",
    notice,
    Severity.WARNING,
)
