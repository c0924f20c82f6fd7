from collections.abc import Iterator
from itertools import combinations

from annotation.domain.findings import Check, Severity, Subject
from annotation.domain.text import letter


def notice(subject: Subject) -> Iterator[str]:
    with_clips = [
        (letter(position), option.meaning, clips)
        for position, option in enumerate(subject.content.options)
        if (clips := sorted(media.identity for media in option.media if not media.is_image))
    ]
    for (one, meaning, clips), (other, other_meaning, other_clips) in combinations(with_clips, 2):
        # Options that are the same in everything are duplicate-options, which blocks.
        if clips == other_clips and meaning != other_meaning:
            yield f"Options {one} and {other} have the same clip."


CHECK = Check(
    "identical-clips",
    "Two options have the same clip",
    "Replace one of the clips, so that listeners can tell the options apart.",
    notice,
    Severity.WARNING,
)
