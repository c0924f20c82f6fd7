"""Tell which image each file of a bulk upload is meant to replace."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from annotation.files.media_paths import composed, path_parts, plain_stem

K = TypeVar("K", bound=Hashable)
Parts = tuple[str, ...]


def own_name(item_id: str, label: str) -> str:
    """Return a file name, without suffix, for one image of an item. It is safe on every system and in spreadsheets."""
    safe = re.sub(r"[^a-zA-Z0-9_-]+", "_", item_id).strip("-_")[:60]
    mark = "" if safe == item_id else f"_{sha256(item_id.encode()).hexdigest()[:8]}"
    return f"{safe}{mark}__{label}"


@dataclass(frozen=True)
class ImageSlot(Generic[K]):
    key: K
    own_name: str
    path: str
    """Empty for an option that has no image yet."""
    is_wanted: bool
    """Whether the image is on the list to regenerate."""
    source: str = ""
    """The name of its item's source. Another source may have another image at the same path."""


class Names(Generic[K]):
    """An index of images by file name. It ignores suffixes, since a generator may answer a PNG with a JPEG."""

    def __init__(self, targets: Iterable[ImageSlot[K]]) -> None:
        self._own: dict[str, list[ImageSlot[K]]] = defaultdict(list)
        self._by_tail: dict[Parts, list[tuple[Parts, ImageSlot[K]]]] = defaultdict(list)
        for target in targets:
            self._own[target.own_name.lower()].append(target)
            if not target.path:
                continue
            parts = _parts(target.path)
            # A replaced image still answers to its first name.
            for name in {parts, (*parts[:-1], composed(plain_stem(target.path)))}:
                for cut in range(len(name)):
                    self._by_tail[name[cut:]].append((name, target))

    def fitting(self, spellings: Sequence[str]) -> list[list[ImageSlot[K]]]:
        """Return the images that a file fits best, in one group for each different path and source.

        `spellings` are its path in the upload, and the same without the folders that merely wrap it.
        """
        names = [_parts(spelling) for spelling in spellings]
        stem = names[0][-1]
        own = self._own.get(stem.lower(), [])
        # Letter case matters only between ids such as q1 and Q1.
        own = [target for target in own if target.own_name == stem] or own
        if len({target.own_name for target in own}) == 1:
            return [own]
        for cut in range(len(names[0])):
            tail = names[0][cut:]
            # One must end with the whole of the other: q1/a.png is not q2/a.png.
            fits = [(name, target) for name, target in self._by_tail.get(tail, ()) if name == tail or tail in names]
            if fits:
                # An export of several sources has a folder for each.
                fits = [fit for fit in fits if fit[1].source in names[0][:cut]] or fits
                return _grouped([fit for fit in fits if fit[0] == tail] or fits, _suffix(spellings[0]))
        return []


def _grouped(fits: Sequence[tuple[Parts, ImageSlot[K]]], suffix: str) -> list[list[ImageSlot[K]]]:
    groups: dict[tuple[Parts, str], list[ImageSlot[K]]] = defaultdict(list)
    for name, target in fits:
        groups[name, target.source].append(target)
    # dog.png beside dog.jpg is another image, and not one that was replaced.
    return [
        [t for t in group if _suffix(t.path) == suffix or _parts(t.path) != name]
        if any(_suffix(t.path) == suffix and _parts(t.path) == name for t in group)
        else group
        for (name, _), group in groups.items()
    ]


def is_present_name(target: ImageSlot[K], file: str) -> bool:
    stem = _parts(file)[-1]
    return stem.lower() == target.own_name.lower() or stem == _parts(target.path)[-1]


def _parts(path: str) -> Parts:
    *folders, name = path_parts(composed(path)) or [""]
    return (*folders, PurePosixPath(name).stem)


def _suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()
