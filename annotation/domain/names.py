"""Find a person's name in what someone wrote, whatever its case and punctuation."""

import re
from collections.abc import Iterable

_SHORTEST = 3
_ANYONE = {"annotator", "erased", "participant", "rater", "reviewer", "simulated"}
_WORD_BEFORE = re.compile(r"\b(?!(?:Thanks|By|With|To|And) )(\w+)[ -]$")
_WORD_AFTER = re.compile(r"[ -](\w+)")
_CITATION = re.compile(r" et al\b|, [A-Z]\.")


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def is_telling(name: str) -> bool:
    """Tell whether a name is worth looking for. A short one is more likely to be an option's letter or a count."""
    return (len(name) >= _SHORTEST and not name.isdigit()) or not name.isascii()


def parts_of(name: str) -> list[str]:
    """Return the words of a name by which its owner might be called."""
    return [word for word in words_of(name) if is_telling(word) and word not in _ANYONE]


def short_parts_of(name: str) -> list[str]:
    """Return the words of two letters in a name, such as Li or An. They may be ordinary words too."""
    return [word for word in words_of(name) if len(word) == 2 and word.isascii() and word.isalpha()]


def mentions_any(labels: Iterable[str], names: Iterable[str]) -> set[str]:
    """Return the labels, such as `pilot-li2`, that hold any part of any of the names."""
    parts = {part for name in names for part in (*parts_of(name), *short_parts_of(name))}
    # Some scripts put no spaces between words.
    unspaced = [part for part in parts if not part.isascii()]
    return {
        label
        for label in labels
        if parts.intersection([*words_of(label), *re.findall(r"[^\W\d_]+", label.lower())])
        or any(part in label.lower() for part in unspaced)
    }


def replace_name(text: str, name: str, stand_in: str) -> str:
    # Some scripts put no spaces between words, so only a Latin letter or a digit continues one.
    words = r"[\W_]*".join(map(re.escape, words_of(name)))
    return re.sub(rf"(?<![a-z0-9À-ɏ]){words}(?![a-z0-9À-ɏ])", stand_in, text, flags=re.IGNORECASE) if words else text


def replace_lone_part(text: str, part: str, stand_in: str) -> str:
    """Replace a first or last name, unless it belongs to another name (Wei Zhang) or a citation (Wei et al.)."""

    def replace(found: re.Match[str]) -> str:
        before, after = _WORD_BEFORE.search(text, 0, found.start()), _WORD_AFTER.match(text, found.end())
        is_longer = any(each and each[1][0].isupper() for each in (before, after))
        return found[0] if is_longer or _CITATION.match(text, found.end()) else stand_in

    return re.sub(rf"(?<![A-Za-z0-9À-ɏ]){re.escape(part.title())}(?![A-Za-z0-9À-ɏ])", replace, text)
