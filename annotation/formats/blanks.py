"""Work out which parts each item must have, from what the other items of its file have."""

from collections import Counter
from collections.abc import Iterable, Iterator
from sys import intern
from typing import NamedTuple

from annotation.domain.findings import RequiredPart, parts_in
from annotation.domain.item import Content
from annotation.formats.shapes import Shape


class StoredRecord(NamedTuple):
    file: str
    source: str
    """The record, as it stood in the file."""
    direction: str
    content: Content
    """What the record says."""


def required_parts(shape: Shape, rows: Iterable[StoredRecord]) -> Iterator[str]:
    """Yield for each row the names of the parts that it must have, with spaces between them.

    So a file with no keys at all withholds them, and in one with no question texts the questions are spoken.
    """
    sizes: Counter[tuple[str, bool]] = Counter()
    having: Counter[tuple[str, bool, RequiredPart]] = Counter()
    seen, directions_with_clips, has_media = [], set(), False
    for file, source, direction, content in rows:
        # Such a format has a file for each task, and tasks differ.
        task = file if shape.format.spans_files else ""
        has_clip_options = any(not media.is_image for option in content.options for media in option.media)
        parts, has_media = parts_in(content), has_media or any(turn.media for turn in content.turns)
        sizes[task, has_clip_options] += 1
        having.update((task, has_clip_options, part) for part in parts)
        tagged = content.tags.get("direction", "")
        directions_with_clips |= {tagged} if RequiredPart.CLIP in parts else set()
        seen.append((file, source, direction, tagged, task, has_clip_options, parts))
    had = {task: {part for each, _, part in having if each == task} for task, _ in sizes}
    for file, source, direction, tagged, task, has_clip_options, parts in seen:
        usual = set(had[task])
        if len(seen) == 1:
            # One row cannot show that a benchmark's questions are spoken.
            usual.add(RequiredPart.QUESTION)
        if shape.format.names_clips and not has_media:
            usual.add(RequiredPart.CLIP)
        # A question needs no clip of its own if it is asked in another modality, or compares its options' clips.
        is_other_modality = direction or (tagged and tagged not in directions_with_clips)
        if is_other_modality or (has_clip_options and 2 * having[task, True, RequiredPart.CLIP] <= sizes[task, True]):
            usual.discard(RequiredPart.CLIP)
        if usual - parts:
            usual -= shape.format.left_out_on_purpose(shape.layouts[file].parse(source))
        yield intern(" ".join(sorted(usual | parts)))
