"""Values of a tag that differ only in stray spaces or letter case, and so are one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

from annotation.domain.item import Content
from annotation.domain.text import comparable, tidy

Spellings = Mapping[str, Mapping[str, str]]
"""For each tag, the value that each odd spelling is read as."""
_MOST_NAMED = 5


def spellings_in(contents: Iterable[Content]) -> Spellings:
    """Find the odd spellings. Each is read as the most frequent of its kind, and of equals as the first."""
    counts = Counter(chain.from_iterable(each.tags.items() for each in contents))
    folded = {(name, value): (name, tidy(value).casefold()) for name, value in counts}
    sizes, usual = Counter(folded.values()), Counter[tuple[str, str]]()
    odd = [(name, value) for (name, value), kind in folded.items() if sizes[kind] > 1 or value != tidy(value)]
    for name, value in odd:
        usual[name, tidy(value)] += counts[name, value]
    # In a chord, the letter case has a meaning.
    meant = {(name, comparable(value)): value for (name, value), _ in reversed(usual.most_common())}
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for name, value in odd:
        if value != meant[name, comparable(value)]:
            spellings[name][value] = meant[name, comparable(value)]
    return dict(spellings)


def merged(content: Content, spellings: Spellings) -> Content:
    changed = {name: odd[value] for name, odd in spellings.items() if (value := content.tags.get(name, "")) in odd}
    return replace(content, tags={**content.tags, **changed}) if changed else content


def as_spelled_in(source: Content, content: Content, spellings: Spellings) -> Content:
    """Return the content with the source's own spelling of each tag that nobody edited."""
    read = merged(source, spellings).tags
    tags = {name: source.tags[name] if read.get(name) == value else value for name, value in content.tags.items()}
    return replace(content, tags=tags)


def merges_in_words(spellings: Spellings) -> Iterator[str]:
    for name, odd in spellings.items():
        named = [f"“{value}” is read as “{meant}”" for value, meant in odd.items()]
        more = f", and {len(named) - _MOST_NAMED:,} more" * (len(named) > _MOST_NAMED)
        yield (
            f"Merged values of the tag {name!r} that differ only in spaces or letter case: "
            f"{', '.join(named[:_MOST_NAMED])}{more}."
        )
