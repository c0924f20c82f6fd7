import re
from collections.abc import Iterator
from difflib import SequenceMatcher

# Scripts without spaces are compared by the character, each with what combines with it, and the rest by the word.
_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_PIECE = re.compile(rf"[{_UNSPACED}][\u3099\u309a\ufe00-\ufe0f]*|[^\s{_UNSPACED}]+|\s+")


def differences(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Compare two texts. Yield their pieces in reading order, each labelled "same", "removed" or "added"."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    removed = added = ""
    steps = SequenceMatcher(None, old, new).get_opcodes()
    for number, (operation, old_start, old_end, new_start, new_end) in enumerate(steps, 1):
        words = "".join(new[new_start:new_end])
        # Words with just a space between them read better as one change.
        if operation == "equal" and not (words.isspace() and 1 < number < len(steps)):
            yield from _present(("removed", removed), ("added", added), ("same", words))
            removed = added = ""
        else:
            removed, added = removed + "".join(old[old_start:old_end]), added + words
    yield from _present(("removed", removed), ("added", added))


def _present(*stretches: tuple[str, str]) -> Iterator[tuple[str, str]]:
    return (stretch for stretch in stretches if stretch[1])
