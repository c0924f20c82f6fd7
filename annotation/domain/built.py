"""What a recipe writes into the record of each item that it builds, in the field `recipe`."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from sys import intern
from typing import Any

from annotation.domain.text import counted

FIELD = "recipe"
_SHA256 = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class RecipeNote:
    """How an item was built, as the two texts that are stored with it. Both are empty if no recipe built it."""

    recipe: str = ""
    """JSON with the recipe's name, seed and settings, and its remarks, such as that the noise is synthetic."""
    source_clips: str = ""
    """The SHA-256 of each file that the item was made from, with spaces between them."""


NOT_BUILT = RecipeNote()


def note_in(record: Mapping[str, Any]) -> RecipeNote:
    """Read a record's note. A field named `recipe` that has another shape is the user's own, and means nothing."""
    match record.get(FIELD):
        case {"name": str(name), "seed": int(seed), "settings": dict(settings), "clips": list(clips), **rest}:
            remarks = rest.get("remarks")
            said = [each for each in remarks if isinstance(each, str)] if isinstance(remarks, list) else []
            hashes = (str(clip.get("sha256")) for clip in clips if isinstance(clip, dict))
            recipe = json.dumps({"name": name, "seed": seed, "settings": settings, "remarks": said})
            return RecipeNote(intern(recipe), " ".join(filter(_SHA256.fullmatch, hashes)))
    return NOT_BUILT


def stated_in(source: str) -> dict[str, Any]:
    """Return the whole field `recipe` of a record, given as its text, or nothing if no recipe wrote one."""
    if f'"{FIELD}"' in source:
        with suppress(ValueError):
            if isinstance(record := json.loads(source), dict) and note_in(record).recipe:
                return dict(record[FIELD])
    return {}


def built_sentences(counts: Iterable[tuple[str, int]], *, is_hidden: bool = False) -> Iterator[str]:
    """Say which recipes built how many items, given each stored `recipe` text with its number of items.

    A hidden split gets no seed, with which anyone could build its keys again. Nor does it get the number of items
    that a remark is about, since they may all have one key, such as "noise".
    """
    builds: Counter[tuple[str, int]] = Counter()
    remarks: Counter[str] = Counter()
    for text, items in counts:
        said = json.loads(text)
        builds[said["name"], 0 if is_hidden else said["seed"]] += items
        remarks.update(dict.fromkeys(said["remarks"], items))
    for (name, seed), items in sorted(builds.items()):
        were = "was" if items == 1 else "were"
        seeded = f" (seed {seed})" * (not is_hidden)
        yield f"{counted(items, 'item')} {were} built automatically by Earmark's “{name}” recipe{seeded}."
    for remark, items in sorted(remarks.items()):
        yield f"In {'some built items' if is_hidden else counted(items, 'built item')}, {remark}."
