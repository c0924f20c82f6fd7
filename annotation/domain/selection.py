"""Which of a benchmark's items are meant. Studies, exports, releases, bulk actions and the Items page all take it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from annotation.domain.errors import Refusal
from annotation.domain.languages import language_name


@dataclass(frozen=True)
class Selection:
    """Conditions that must all hold. The values within one condition, or of one tag, are alternatives."""

    tags: tuple[tuple[str, str | None], ...] = ()
    """Pairs of a tag and a value. The value None stands for the items that lack the tag."""
    ids: tuple[str, ...] | None = None
    """The items' own ids. None sets no condition, and an empty tuple selects nothing."""
    statuses: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    search: str = ""
    group: str = ""
    accepted_in: str = ""
    """The language of a translation that must be accepted."""
    sources: tuple[str, ...] = ()
    """The names of the imported files that the items came from."""

    def __bool__(self) -> bool:
        """Return whether there is any condition. Without one, all items are selected."""
        return self != Selection()

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != getattr(Selection, name)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        given: dict[str, Any] = {name: tuple(each) if isinstance(each, list) else each for name, each in data.items()}
        given["tags"] = tuple(map(tuple, data.get("tags", ())))
        return cls(**given)

    def values_by_tag(self) -> dict[str, list[str | None]]:
        values: dict[str, list[str | None]] = {}
        for name, value in dict.fromkeys(self.tags):
            values.setdefault(name, []).append(value)
        return values

    def in_words(self) -> str:
        """Describe the selection, as in "items with task: music or sound". All items are described by no words."""
        conditions = [
            f"{name}: {' or '.join('(none)' if value is None else value for value in values)}"
            for name, values in self.values_by_tag().items()
        ]
        others = {
            "source file": " or ".join(self.sources),
            "status": " or ".join(self.statuses).replace("-", " "),
            "finding": " or ".join(self.findings).replace("-", " "),
            "text": self.search,
            "group": self.group,
            "accepted translation": self.accepted_in and language_name(self.accepted_in),
        }
        conditions += [f"{name}: {words}" for name, words in others.items() if words]
        if not conditions:
            return "" if self.ids is None else "chosen items"
        return f"{'items' if self.ids is None else 'chosen items'} with {' and '.join(conditions)}"


ALL_ITEMS = Selection()


def tag_conditions(pairs: Iterable[str]) -> tuple[tuple[str, str | None], ...]:
    """Read texts such as "task=music". With nothing after the sign, one stands for the items that lack the tag."""
    parts = [pair.partition("=") for pair in pairs]
    if bare := [name + sign + value for name, sign, value in parts if not (name and sign)]:
        raise Refusal(f"{bare[0]!r} must have the form TAG=VALUE, such as task=music.", field="only")
    return tuple((name, value or None) for name, _, value in parts)


def id_lines(text: str) -> tuple[str, ...]:
    """Return the ids in a text that has one on each line."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[\r\n]", text)))))
