from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from annotation.domain.item import Content, Media, Option, Turn
from annotation.domain.text import letter


@dataclass(frozen=True)
class Change:
    what: str
    before: str
    after: str


def changes_between(old: Content, new: Content) -> Iterator[Change]:
    is_one_turn = len(old.turns) == len(new.turns) == 1
    for number, (before, after) in enumerate(zip_longest(old.turns, new.turns, fillvalue=Turn("")), 1):
        yield from _part_changes("Question" if is_one_turn else f"Turn {number}", before, after)
    yield from _option_changes(old, new)
    if (old.key, old.stray_key) != (new.key, new.stray_key):
        yield Change("Key", _key_text(old), _key_text(new))
    if old.reference != new.reference:
        yield Change("Reference answer", old.reference, new.reference)
    for name in {**new.tags, **old.tags}:
        if old.tags.get(name) != new.tags.get(name):
            yield Change(f"Tag {name}", old.tags.get(name, ""), new.tags.get(name, ""))


def _option_changes(old: Content, new: Content) -> Iterator[Change]:
    old_ids, new_ids = ([option.id for option in content.options] for content in (old, new))
    removed = {position: option for position, option in enumerate(old.options) if option.id not in new_ids}
    for position, option in enumerate(new.options):
        if option.id in old_ids:
            yield from _part_changes(f"Option {letter(position)}", old.option(option.id), option)
        elif position in removed:
            yield Change(f"Option {letter(position)} replaced", _wording(removed.pop(position)), _wording(option))
        else:
            yield Change(f"Option {letter(position)} added", "", _wording(option))
    for position, option in removed.items():
        yield Change(f"Option {letter(position)} removed", _wording(option), "")
    if [each for each in old_ids if each in new_ids] != [each for each in new_ids if each in old_ids]:
        yield Change("Order of options", *(" · ".join(map(_wording, content.options)) for content in (old, new)))


def _part_changes(what: str, old: Turn | Option, new: Turn | Option) -> Iterator[Change]:
    if old.text != new.text:
        yield Change(what, old.text, new.text)
    for before, after in zip_longest(old.media, new.media, fillvalue=Media("")):
        if before.path != after.path:
            yield Change(f"{what}'s media", before.path, after.path)
        elif before.asset != after.asset:
            yield Change(f"{what}'s media{' (another file at the same path)' * bool(before.asset)}", "", after.path)


def _wording(option: Option) -> str:
    return option.text or ", ".join(media.path for media in option.media)


def _key_text(content: Content) -> str:
    if content.key_option is None or content.key_position is None:
        return content.stray_key or ""
    return f"{letter(content.key_position)}. {_wording(content.key_option)}"
