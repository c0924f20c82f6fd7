"""What differs between two revisions, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotation.domain.item import Content, Option, Turn
from annotation.domain.text import letter


@dataclass(frozen=True)
class Change:
    what: str
    before: str
    after: str


def changes_between(old: Content, new: Content) -> Iterator[Change]:
    for number, (before, after) in enumerate(zip(old.turns, new.turns, strict=True), 1):
        yield from _part_changes("Question" if len(new.turns) == 1 else f"Turn {number}", before, after)
    remaining = {option.id: (position, option) for position, option in enumerate(old.options)}
    for position, option in enumerate(new.options):
        if option.id in remaining:
            yield from _part_changes(f"Option {letter(position)}", remaining.pop(option.id)[1], option)
        else:
            yield Change(f"Option {letter(position)} added", "", option.text)
    for position, option in remaining.values():
        yield Change(f"Option {letter(position)} removed", option.text, "")
    if (old.key, old.stray_key) != (new.key, new.stray_key):
        yield Change("Key", _key_text(old), _key_text(new))
    for name, value in new.tags.items():
        if old.tags.get(name) != value:
            yield Change(f"Tag {name}", old.tags.get(name, ""), value)


def _part_changes(what: str, old: Turn | Option, new: Turn | Option) -> Iterator[Change]:
    if old.text != new.text:
        yield Change(what, old.text, new.text)
    for before, after in zip(old.media, new.media, strict=True):
        if before != after:
            yield Change(f"{what}, media", before.path if before.asset else "", after.path)


def _key_text(content: Content) -> str:
    if content.key_option is None or content.key_position is None:
        return content.stray_key or ""
    return f"{letter(content.key_position)}. {content.key_option.text}"
