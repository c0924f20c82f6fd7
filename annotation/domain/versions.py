"""Bring an item and its edits together with a new version of its record."""

import secrets
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from annotation.domain.item import Content, Media, Option


@dataclass(frozen=True)
class Merge:
    source: Content
    """What the new file says, with the option ids used here."""
    content: Content
    """What the item is to say."""
    clashes: bool = False


def merge(base: Content, ours: Content, theirs: Content) -> Merge:
    """`base` is what the last file said. Turns, options and key are one whole: half of each side could be nonsense."""
    is_news = _question(theirs) != _question(base)
    ids = _matching_ids(theirs.options, ours.options, base.options) if is_news else [o.id for o in base.options]
    theirs = with_option_ids(theirs, ids)
    is_edited = _hashes(ours) not in (_hashes(base), _hashes(theirs))
    tags, tags_clash = _merged_tags(base.tags, ours.tags, theirs.tags)
    content = replace(theirs if is_news and not is_edited else ours, tags=tags)
    return Merge(theirs, content, tags_clash or (is_edited and _hashes(theirs) != _hashes(base)))


def with_option_ids(content: Content, ids: Sequence[str]) -> Content:
    options = tuple(replace(option, id=new) for option, new in zip(content.options, ids, strict=True))
    position = content.key_position
    return replace(content, options=options, key=None if position is None else ids[position])


def pair_rows(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For rows without ids: which old row each new one is, so that removing one does not change all below it.

    Each is given by `as_written`.
    """
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for row, said in enumerate(old):
        waiting[said].append(row)
    pairs = {row: queue.popleft() for row, said in enumerate(new) if (queue := waiting[said])}
    free = set(range(len(old))) - set(pairs.values())
    # A row that was rewritten stands where it stood: after the same neighbour.
    for row in range(len(new)):
        successor = pairs.get(row - 1, -2) + 1 if row else 0
        if row not in pairs and successor in free:
            pairs[row] = successor
            free.remove(successor)
    return pairs


def as_written(content: Content) -> str:
    return content.map_media(lambda media: Media(media.path)).fingerprint()


def _hashes(content: Content) -> tuple[str, str]:
    return content.question_hash(), content.illustrations_hash()


def _question(content: Content) -> Content:
    return replace(with_option_ids(content, [str(n) for n in range(len(content.options))]), tags={})


def _matching_ids(options: Sequence[Option], *earlier: Sequence[Option]) -> list[str]:
    """An option that says something else gets an id never used, so that it takes over nobody's votes."""
    likenesses: list[Callable[[Option], Hashable]] = [
        lambda option: (option.text, option.media),
        lambda option: option.meaning,
    ]
    ids: dict[int, str] = {}
    for candidates in earlier:
        for likeness in likenesses:
            for position, option in enumerate(options):
                alike = (c.id for c in candidates if c.id not in ids.values() and likeness(c) == likeness(option))
                if position not in ids and (found := next(alike, None)):
                    ids[position] = found
    return [ids.get(position) or f"n{secrets.token_hex(4)}" for position in range(len(options))]


def _merged_tags(
    base: Mapping[str, str], ours: Mapping[str, str], theirs: Mapping[str, str]
) -> tuple[dict[str, str], bool]:
    edited = {name: value for name, value in ours.items() if value != base.get(name)}
    clashes = any(theirs.get(name) not in (base.get(name), value) for name, value in edited.items())
    return {**theirs, **edited}, clashes
