"""Find where a file's items are: under a field, each under its own name, or several in each clip's record."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.files.nested_records import ANY_NAME, nested
from annotation.files.records import RecordFile
from annotation.formats import all_formats, headings

TOP = "."
"""The path of a file whose own records are the items."""
_SAMPLE, _MAX_DEPTH, _FEW_NAMES = 50, 6, 5
_SPLITS = {"train", "training", "dev", "val", "valid", "validation", "test", "testmini", "eval", "examples", "fewshot"}

Node = Mapping[str, Any]
Names = tuple[str, ...]


@dataclass
class RecordFinder:
    """Finds the items of one file. `unwrap` is called while the file is parsed, and `items_of` after that."""

    wanted: str = ""
    """The path that a person gave."""
    remembered: str = ""
    """The path that a person gave for the version before. It is used if it fits."""
    questions: Collection[str] = ()
    """The columns that a person named as the question."""
    _wrapper: Names = field(default=(), init=False)
    _steps: Names | None = field(default=None, init=False)
    _is_document: bool = field(default=False, init=False)

    def unwrap(self, whole: dict[str, Any]) -> Sequence[str] | None:
        steps = self._steps_in([whole], is_document=True)
        if not steps:
            return () if self.wanted == TOP else None
        node: Any = whole
        # An object that names a clip is no mere wrapper: its items need that clip.
        while steps and steps[0] != ANY_NAME and isinstance(node, dict) and not _names_media(node):
            self._wrapper, node, steps = (*self._wrapper, steps[0]), node[steps[0]], steps[1:]
        self._steps, self._is_document = steps, isinstance(node, dict)
        return self._wrapper

    def items_of(self, file: RecordFile, max_rows: int) -> RecordFile:
        values = [record.value for record in file.records]
        steps = self._steps_in(values, is_document=False) if self._steps is None else self._steps
        if not steps:
            return file
        skipped = _names_without_items(values, steps)
        file = nested(file, steps, skipped, max_rows, is_document=self._is_document)
        path = ".".join([*self._wrapper, *steps])
        meaning = ", where * stands for any name" * (ANY_NAME in steps)
        note = f"The items were found inside the file, at the path “{path}”{meaning}."
        passed = [f"Passed over {', '.join(map(repr, skipped[:_FEW_NAMES]))}, which hold no item."] * bool(skipped)
        return RecordFile(file.name, file.records, file.layout, file.unit, (note, *passed, *file.notes))

    def _steps_in(self, nodes: Sequence[Node], *, is_document: bool) -> Names:
        path = self.wanted or self.remembered
        if path == TOP:
            return ()
        if path and (steps := _resolved(nodes, path.replace("[]", "").split("."))):
            return steps
        if self.wanted:
            choices = ", ".join(map(repr, places_of_lists(nodes)))
            remedy = f"Lists of records stand under {choices}" if choices else "It has no list inside its records"
            raise BadRecord(f"it has no records at {path!r}. {remedy}. Name one, or none (--records PATH).")
        found = [each for node in nodes[:_SAMPLE] for each in self._paths(node, (), 0)]
        if not found:
            if is_document and len(_parts_named(tuple(nodes[0]))) > 1:
                raise BadRecord(
                    "it has an object for each column, as pandas writes by default. Save it with orient='records'."
                )
            members = [value for value in nodes[0].values() if isinstance(value, dict)]
            is_keyed = is_document and len(members) > 1 and len(members) >= 0.8 * len(nodes[0]) - 1
            return (ANY_NAME,) if is_keyed and any(members[-1].keys() & each.keys() for each in members[:-1]) else ()
        return _generalised(found, nodes, is_document=is_document)

    def _paths(self, node: Node, names: Names, listed: int) -> list[tuple[Names, int]]:
        """List the names that lead to each object that looks like an item, with how many it took to the last list."""
        parts = _parts_named(tuple(name for name, value in node.items() if not _holds_objects(value)))
        has_question = "question" in parts or any(name.rpartition(".")[2] in node for name in self.questions)
        if (has_question and parts - {"question"}) or _is_known(tuple(node)) or len(names) > _MAX_DEPTH:
            return [(names, listed)]
        deeper = [
            each
            for name, value in node.items()
            for member in islice(_objects(value), _SAMPLE)
            for each in self._paths(member, (*names, name), len(names) + 1 if isinstance(value, list) else listed)
        ]
        # Beside a question, objects with questions are more often its translations than further items.
        deeper = [each for each in deeper if each[1] > len(names)] if has_question else deeper
        return deeper or [(names, listed)] * (has_question or len(parts) > 1)


def places_of_lists(nodes: Sequence[Node], depth: int = 2) -> list[str]:
    """List the paths of the first few lists of objects, to suggest them."""
    found: dict[str, None] = {}
    for name, value in (each for node in nodes[:_SAMPLE] for each in islice(node.items(), _SAMPLE)):
        if isinstance(value, list) and _holds_objects(value):
            found[name] = None
        if depth and (inner := list(islice(_objects(value), 1))):
            found |= dict.fromkeys(f"{name}.{each}" for each in places_of_lists(inner, depth - 1))
    return list(found)[:_FEW_NAMES]


def _generalised(found: Sequence[tuple[Names, int]], nodes: Sequence[Node], *, is_document: bool) -> Names:
    """Return the steps that lead to all the items found, with ANY_NAME where their names differ."""
    [(length, _)] = Counter(len(names) for names, _ in found).most_common(1)
    paths = list(dict.fromkeys(names for names, _ in found if len(names) == length))
    others = [names for names, listed in found if len(names) != length and listed and is_document]
    listed = max(listed for names, listed in found if len(names) == length)
    steps = [paths[0][n] if len({names[n] for names in paths}) == 1 else ANY_NAME for n in range(length)]
    if others or (ANY_NAME in steps and _are_separate_sets(paths, steps, listed, nodes)):
        places = list(dict.fromkeys(".".join(names) for names in [*paths[:_FEW_NAMES], *others[:1]]))
        choices = [f"{place!r} (--records {place})" for place in places]
        choices += [f"all of them, written {'.'.join(steps)} (--records '{'.'.join(steps)}')"] * (not others)
        raise BadRecord(f"it has items in several places. Say which to import: {', or '.join(choices)}.")
    # A file with a single id or clip is keyed all the same.
    for level in range(length) if is_document and ANY_NAME not in steps else ():
        [value, *_] = (node[steps[level]] for node in _at(nodes, steps[:level]) if steps[level] in node)
        if not isinstance(value, dict) or _names_media(next(_at(nodes, steps[:level]))):
            break
        if _names_media(value):
            steps[level] = ANY_NAME
            break
    # An object that holds a part of each item is read as dotted columns.
    while len(steps) > listed and steps[-1] != ANY_NAME:
        steps.pop()
    return tuple(steps)


def _are_separate_sets(paths: Sequence[Names], steps: Sequence[str], listed: int, nodes: Sequence[Node]) -> bool:
    """Tell whether the names that differ are those of splits or tasks, and not of clips or items."""
    level = steps.index(ANY_NAME)
    names = {path[level] for path in paths}
    if not _SPLITS.isdisjoint(map(headings.plain, names)):
        return listed > level or ANY_NAME in steps[level + 1 :]
    return listed == level + 1 == len(steps) and len(names) <= _FEW_NAMES and any(map(_names_media, _at(nodes, steps)))


def _resolved(nodes: Sequence[Node], names: Sequence[str], depth: int = 0) -> Names:
    """Return the steps for a person's path, which need not mention the objects whose names are ids."""
    nodes = nodes[: _SAMPLE * 20]
    if not nodes or depth > _MAX_DEPTH:
        return ()
    # A name may have dots of its own.
    for cut in range(len(names), 0, -1):
        name, rest = ".".join(names[:cut]), names[cut:]
        if inner := list(_at(nodes, [name])):
            if rest:
                return (name, *steps) if (steps := _resolved(inner, rest, depth + 1)) else ()
            values = [value for node in inner for value in node.values()]
            is_list = any(isinstance(node.get(name), list) for node in nodes)
            is_keyed = name != ANY_NAME and not is_list and 2 * sum(map(_holds_objects, values)) > len(values)
            return (name, ANY_NAME) if is_keyed else (name,)
    steps = _resolved(list(_at(nodes, [ANY_NAME])), names, depth + 1)
    return (ANY_NAME, *steps) if steps else ()


def _names_without_items(nodes: Sequence[Node], steps: Names) -> list[str]:
    """List the names beside keyed items whose objects have next to none of the items' fields, such as "info"."""
    if steps[-1] != ANY_NAME:
        return []
    members = [(n, each) for node in _at(nodes, steps[:-1]) for n, value in node.items() for each in _objects(value)]
    times = Counter(name for _, member in members for name in member)
    usual = {name for name, number in times.items() if 2 * number > len(members)}
    with_items = {name for name, member in members if 3 * len(usual & member.keys()) > len(usual)}
    return list(dict.fromkeys(name for name, _ in members if usual and name not in with_items))


def _at(nodes: Sequence[Node], steps: Sequence[str]) -> Iterator[Node]:
    if not steps:
        yield from nodes
    for node in nodes if steps else ():
        for value in node.values() if steps[0] == ANY_NAME else [node.get(steps[0])]:
            yield from _at(list(_objects(value)), steps[1:])


def _objects(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        yield from (each for member in value for each in _objects(member))


def _holds_objects(value: Any) -> bool:
    return next(_objects(value), None) is not None


def _names_media(node: Node) -> bool:
    return any(isinstance(value, str) and headings.may_name_a_clip(name) for name, value in node.items())


@lru_cache(maxsize=256)
def _parts_named(names: Names) -> set[str]:
    parts = ("question", "options", "answer", "distractors", "reference")
    return {part for part in parts if headings.named_for(part, names)}


@lru_cache(maxsize=256)
def _is_known(names: Names) -> bool:
    return any(each.recognises(set(names)) for each in all_formats().values())
