"""Read and write a file whose items lie inside other records: several under each clip, or each under its own name.

An item's record is the file's record without the other items. Its fields are its own, and those of the objects
around it. Writing joins neighbouring records again as far as the text around their items is the same.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any, NamedTuple

from annotation.domain.errors import NoItems
from annotation.domain.text import counted
from annotation.files.json_patch import Member, members_at, patch_object
from annotation.files.limits import require_within_limits
from annotation.files.records import Fetch, Layout, Record, RecordFile

ANY_NAME = "*"
NAME_COLUMNS = ("record_name", "inner_record_name")
"""The columns that hold the names under which an item stands, such as its id or its clip, from the outside in."""
_COPY = re.compile(r" \(copy \d+\)\Z")
_NEW_RECORD = -1


class Frame(NamedTuple):
    """The text of one list or object around an item."""

    before: str
    label: str
    """The name and the colon before the member that holds the item. Empty in a list."""
    after: str
    repeats: bool
    """Whether other items may stand beside that member."""

    @property
    def name(self) -> str:
        return str(json.loads(self.label.rpartition(":")[0]))

    def named(self, name: str) -> "Frame":
        return self._replace(label=json.dumps(name, ensure_ascii=False) + self.label[self.label.rindex('"') + 1 :])

    def around(self, text: str) -> str:
        return self.before + self.label + text + self.after


class Piece(NamedTuple):
    frames: tuple[Frame, ...]
    item: str
    start: int = 0
    depth: int = _NEW_RECORD
    """The index of the frame in which this item follows the one before it."""
    gap: str = ""
    """The text between the two in that frame."""

    @property
    def text(self) -> str:
        text = self.item
        for frame in reversed(self.frames):
            text = frame.around(text)
        return text


@dataclass(frozen=True)
class NestedLayout(Layout):
    kind = "nested"
    outer: Layout
    steps: list[str]
    """The names that lead from one of the file's records to its items. Lists on the way have no step."""
    skipped: list[str] = field(default_factory=list)
    """The names beside the items under which no item stands, such as "info"."""
    is_document: bool = False
    """Whether the file has just one record, which holds all the items."""
    space: str = " "
    """What follows a comma within a line."""
    size: int = 0
    gaps: list[list[Any]] = field(default_factory=list)
    """The number, depth and gap of each item that does not follow the one before in the usual way."""
    empties: list[list[Any]] = field(default_factory=list)
    """The file's records that hold no item, each with the number of the next item."""

    @property
    def content_type(self) -> str:
        return "application/json" if self.is_document else self.outer.content_type

    @property
    def container(self) -> Layout:
        return self.outer

    def parse(self, text: str) -> dict[str, Any]:
        return self.fields_of(self._piece(text))

    def has_data_beside_items(self, text: str) -> bool:
        """Tell whether the file has lists or objects that belong to none of its items, given one item's record."""
        if not self.is_document:
            return False
        frames = self._piece(text).frames
        shared = (json.loads(frame.around("0")) for frame in takewhile(lambda frame: not frame.repeats, frames))
        values = (value for each in shared if isinstance(each, dict) for value in each.values())
        return bool(self.skipped) or any(isinstance(value, dict | list) for value in values)

    def fields_of(self, piece: Piece) -> dict[str, Any]:
        own = json.loads(piece.item)
        return {column: value for column, _, _, value in self._outer_fields(piece, own)} | dict(own)

    def patch(self, text: str, changes: Mapping[str, Any]) -> str:
        piece, own = self._piece(text), dict(changes)
        frames, outer = list(piece.frames), [dict[str, Any]() for _ in piece.frames]
        for column, depth, name, _ in self._outer_fields(piece, json.loads(piece.item)):
            if column in own and name is None:
                frames[depth] = frames[depth].named(str(own.pop(column) or ""))
            # The whole file cannot be split in two, so there the item gets a field of its own.
            elif column in own and name is not None and (depth or not self.is_document):
                outer[depth][name] = own.pop(column)
        patched = patch_object(piece.item, own) if own else piece.item
        for frame, changed in zip(reversed(frames), reversed(outer), strict=True):
            patched = patch_object(frame.around(patched), changed) if changed else frame.around(patched)
        if self.outer.kind == "json":
            return patched
        # Other files' columns have types, which the values must fit.
        before = self.outer.parse(text)
        return self.outer.patch(text, {n: v for n, v in json.loads(patched).items() if v != before.get(n)})

    def embedded_in(self, text: str) -> set[str]:
        return self.outer.embedded_in(text)

    def embedding(self, column: str, file: Mapping[str, Any]) -> Any:
        return self.outer.embedding(column, file)

    def write(self, records: Iterable[str], fetch: Fetch) -> Iterator[bytes]:
        records = list(records)
        return self.outer.write(["{}"] if self.is_document and not records else self._joined(records), fetch)

    def pieces(self, text: str, start: int = 0, steps: Sequence[str] | None = None) -> list[Piece]:
        """Return the items inside the list or object that begins at `start`."""
        steps, is_list = self.steps if steps is None else steps, text[start] == "["
        rest, repeats = (steps, True) if is_list else (steps[1:], steps[0] == ANY_NAME)
        members, end = members_at(text, start)
        holders: list[tuple[int, Member, list[Piece]]] = []
        for number, member in enumerate(members):
            opener = text[member.value_start]
            if opener in "[{" and (
                is_list or (member.name not in self.skipped if repeats else member.name == steps[0])
            ):
                if opener == "{" and not rest:
                    holders.append((number, member, [Piece((), text[member.value_start : member.end], member.start)]))
                elif inner := self.pieces(text, member.value_start, rest):
                    holders.append((number, member, inner))
        if not holders:
            return []
        before, after = text[start : holders[0][1].start], text[holders[-1][1].end : end]
        holding = {number for number, _, _ in holders}
        between = [members[n] for n in range(holders[0][0], holders[-1][0]) if n not in holding and not is_list]
        # Fields between the items belong to all of them, so they move behind the last. A null is no field.
        shared = [text[each.start : each.end] for each in between if text[each.value_start] not in "{n"]
        after = "".join(self.usual_gap(before) + each for each in shared) + after
        pieces: list[Piece] = []
        last_end = 0
        for _, member, inner in holders:
            frame = Frame(before, text[member.start : member.value_start], after, repeats)
            gap = self.usual_gap(before) if shared else text[last_end : member.start] if pieces else ""
            pieces.append(
                Piece((frame, *inner[0].frames), inner[0].item, inner[0].start, 0 if pieces else _NEW_RECORD, gap)
            )
            pieces += [each._replace(frames=(frame, *each.frames), depth=each.depth + 1) for each in inner[1:]]
            last_end = member.end
        return pieces

    def usual_gap(self, before: str) -> str:
        indent = before[len(before.rstrip()) :]
        return "," + (indent if "\n" in indent or "\r" in indent else self.space)

    def _piece(self, text: str) -> Piece:
        return self.pieces(text)[0]

    def _outer_fields(self, piece: Piece, own: Iterable[str]) -> list[tuple[str, int, str | None, Any]]:
        """List what the objects around an item say: its column, the frame's index, the field's name and the value."""
        taken, found = set(own), list[tuple[str, int, str | None, Any]]()
        keyed = [depth for depth, frame in enumerate(piece.frames) if frame.label and frame.repeats]
        name_columns = dict(zip(keyed, NAME_COLUMNS, strict=False))
        for depth, frame in reversed(list(enumerate(piece.frames))):
            fields: list[tuple[str, str | None, Any]] = []
            if depth in name_columns:
                fields.append((name_columns[depth], None, _COPY.sub("", frame.name)))
            if frame.label:
                others = json.loads(frame.around("0"))
                del others[frame.name]
                fields += [(n, n, v) for n, v in others.items() if not frame.repeats or self._is_field(n, v)]
            level = []
            for wanted, name, value in fields:
                column = next(each for n in count() if (each := "parent." * n + wanted) not in taken)
                taken.add(column)
                level.append((column, depth, name, value))
            found = level + found
        return found

    def _is_field(self, name: str, value: Any) -> bool:
        return name in self.skipped or not isinstance(value, dict)

    def _joined(self, records: Sequence[str]) -> Iterator[str]:
        # What stood between the items has its place only among all of them.
        is_whole = len(records) == self.size
        gaps = {number: (depth, gap) for number, depth, gap in self.gaps if is_whole}
        empties: dict[int, list[str]] = {}
        for number, text in self.empties if is_whole else ():
            empties.setdefault(number, []).append(text)
        parts: list[str] = []
        opened: tuple[Frame, ...] = ()
        names: list[set[str]] = []
        for number, piece in enumerate(map(self._piece, records)):
            depth, gap = _shared_depth(opened, piece.frames), None
            if number in gaps and (kept := gaps[number])[0] <= depth and (kept[0] < 0 or opened[kept[0]].repeats):
                depth, gap = kept
            parts += [frame.after for frame in reversed(opened[depth + 1 :])]
            if depth == _NEW_RECORD:
                yield from filter(None, ["".join(parts), *empties.get(number, ())])
                parts = []
            else:
                parts.append(gap or self.usual_gap(opened[depth].before))
            names = names[: depth + 1] + [set() for _ in piece.frames[depth + 1 :]]
            for level, frame in list(enumerate(piece.frames))[max(depth, 0) :]:
                parts += [frame.before * (level > depth), _unused_label(frame, names[level])]
            parts.append(piece.item)
            opened = piece.frames
        parts += [frame.after for frame in reversed(opened)]
        yield from filter(None, ["".join(parts), *empties.get(len(records), ())])


def nested(
    file: RecordFile, steps: Sequence[str], skipped: Sequence[str], max_rows: int, *, is_document: bool
) -> RecordFile:
    """Return the file with a record for each item that the steps lead to."""
    space = "" if re.match(r'\{"[^"]*":\S', file.records[0].text) else " "
    layout = NestedLayout(file.layout, list(steps), list(skipped), is_document, space)
    records: list[Record] = []
    gaps, empties, without_items, size = [], [], [], 0
    previous: tuple[Frame, ...] = ()
    for outer in file.records:
        if not (pieces := layout.pieces(outer.text)):
            without_items.append(outer.line)
            # A file that belongs to no item is not kept in the store.
            empties += [] if file.layout.embedded_in(outer.text) else [[len(records), outer.text]]
        line, counted_to = outer.line, 0
        for piece in pieces:
            usual = layout.usual_gap(piece.frames[piece.depth].before) if piece.depth != _NEW_RECORD else ""
            if piece.depth != _shared_depth(previous, piece.frames) or piece.gap != usual:
                gaps.append([len(records), piece.depth, "" if ";sha256," in piece.gap else piece.gap])
            line, counted_to = line + outer.text.count("\n", counted_to, piece.start), piece.start
            records.append(Record(line, piece.text, layout.fields_of(piece)))
            size, previous = size + len(records[-1].text), piece.frames
            require_within_limits(file.name, rows=len(records), size=size, max_rows=max_rows)
    if not records:
        raise NoItems(file.name)
    notes = list(file.notes)
    if without_items:
        where = f"The first is on {file.unit} {without_items[0]}."
        notes.append(f"Passed over {counted(len(without_items), 'record')} with no question. {where}")
    layout = replace(layout, size=len(records), gaps=gaps, empties=empties)
    return replace(file, records=records, layout=layout, notes=tuple(notes))


def _shared_depth(one: Sequence[Frame], other: Sequence[Frame]) -> int:
    """Return the index of the innermost frame in which two items can stand side by side."""
    depth = _NEW_RECORD
    for level, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if (mine.before, mine.after) != (theirs.before, theirs.after):
            break
        depth = level if mine.repeats else depth
        if mine.label != theirs.label:
            break
    return depth


def _unused_label(frame: Frame, used: set[str]) -> str:
    """Return a frame's label. An object cannot have one name twice, so a name that recurs is marked as a copy."""
    copies = (frame.named(f"{frame.name} (copy {number})").label for number in count(2))
    label = next(each for each in copies if each not in used) if frame.label and frame.label in used else frame.label
    used.add(label)
    return label
