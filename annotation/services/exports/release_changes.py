"""How a release differs from the imported file or from an earlier release, and why. The answer never changes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from annotation.domain.changes import Change, changes_between
from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect
from annotation.models import Decision, Release, ReleaseItem, Revision, Status, Translation
from annotation.services.db.batches import batches, lists_by
from annotation.services.db.columns import among, columns_of
from annotation.services.exports.snapshots import SnapshotRow, released_rows

ADDED, CHANGED, REMOVED = KINDS = ("added", "changed", "removed")
_SECONDS_PER_ITEM = 300e-6


@dataclass(slots=True)
class ReleaseChange:
    id: str
    item: int
    kind: str
    changes: Sequence[Change] = ()
    causes: Sequence[str] = ()
    """The reasons in Earmark's own words, such as the item's status."""
    remarks: Sequence[str] = ()
    """The reasons given for edits and decisions. They may name people, so no published file holds them."""

    @property
    def reasons(self) -> list[str]:
        return [*self.causes, *self.remarks]

    @property
    def is_rekeyed(self) -> bool:
        return any(change.what == "Key" for change in self.changes)

    def in_words(self) -> list[str]:
        return [f"{each.what}: {each.before or '(none)'} → {each.after or '(none)'}" for each in self.changes]


class ItemPresence(NamedTuple):
    """As much of a Row as it takes to say that an item came or went."""

    item: int
    source_id: str
    status: str = Status.VALIDATED.value


Known = SnapshotRow | ItemPresence


def previous(release: Release) -> Release | None:
    return release.benchmark.releases.filter(number__lt=release.number).order_by("number").last()


def counts_of(entries: Sequence[ReleaseChange]) -> dict[str, int]:
    counts = {kind: sum(entry.kind == kind for entry in entries) for kind in KINDS}
    return counts | {"rekeyed": sum(entry.is_rekeyed for entry in entries)}


def as_json(entries: Sequence[ReleaseChange]) -> dict[str, Any]:
    items = [
        {"id": each.id, "kind": each.kind, "changes": list(map(asdict, each.changes)), "reasons": each.reasons}
        for each in entries
    ]
    return {**counts_of(entries), "items": items}


def changes_since(release: Release, earlier: Release | None) -> list[ReleaseChange]:
    """List the changes since an earlier release or, with none, since the file that this release was made from."""
    if earlier and not (earlier.number or 0) < (release.number or 0):
        raise Refusal(f"Release {earlier.number} is not earlier than release {release.number}.", field="since")
    entries = []
    for ids in batches(_to_compare(release, earlier)):
        now = _standings(release, ids)
        then = (
            _standings(earlier, ids) if earlier else {pk: ItemPresence(pk, each.source_id) for pk, each in now.items()}
        )
        # Half a benchmark may be left out, and only what is in both has to be read whole.
        in_both = [pk for pk in ids if _is_in(now.get(pk)) and _is_in(then.get(pk))]
        rows = _rows_of(release, in_both)
        now |= rows
        then |= _rows_of(earlier, in_both) if earlier else _as_imported(rows)
        entries += _entries(release, earlier, then, now)
    return entries


def seconds_to_compare(release: Release, earlier: Release | None) -> float:
    return len(_to_compare(release, earlier)) * _SECONDS_PER_ITEM


def _to_compare(release: Release, earlier: Release | None) -> list[int]:
    return _unlike(release, earlier) if earlier else _unlike_the_file(release)


def _unlike(release: Release, earlier: Release) -> list[int]:
    """Return the ids of the items that may have changed, in order, and then of those that have gone."""
    now, then = (_in_order(each.entries.all()) for each in (release, earlier))
    return [item for item in now | then if now.get(item) != then.get(item)]


def _unlike_the_file(release: Release) -> list[int]:
    typed = Translation.objects.filter(item__benchmark=release.benchmark_id, is_edit=True).values("item")
    return list(_in_order(release.entries.filter(~Q(status=Status.VALIDATED) | Q(is_edited=True) | Q(item__in=typed))))


def _in_order(entries: QuerySet[ReleaseItem]) -> dict[int, int]:
    """Return each item's digest, in order of position. The database would read every wide row to sort them."""
    position, item, digest = columns_of(entries, ("position", int), ("item", int), ("digest", int))
    order = position.argsort()
    return dict(zip(item[order].tolist(), digest[order].tolist(), strict=True))


def _entries_of(release: Release, item_ids: Sequence[int]) -> QuerySet[ReleaseItem]:
    """Return the release's entries for these items. They are selected by id, or SQLite would scan them all."""
    return ReleaseItem.objects.filter(pk__in=release.entries.filter(item__in=among(item_ids)).values("pk"))


def _standings(release: Release, item_ids: Sequence[int]) -> dict[int, Known]:
    rows = _entries_of(release, item_ids).order_by("position").values_list(*ItemPresence._fields)
    return {each.item: each for each in map(ItemPresence._make, rows)}


def _rows_of(release: Release, item_ids: Sequence[int]) -> dict[int, SnapshotRow]:
    return {row.item: row for row in released_rows(_entries_of(release, item_ids))} if item_ids else {}


def _is_in(known: Known | None) -> bool:
    return known is not None and known.status == Status.VALIDATED


def _entries(
    release: Release, earlier: Release | None, then: dict[int, Known], now: dict[int, Known]
) -> list[ReleaseChange]:
    entries = [entry for pk in now | then for entry in _entry(then.get(pk), now.get(pk))]
    reasons = _Reasons(release, earlier, entries)
    for entry in entries:
        entry.causes, entry.remarks = reasons.of(entry, then.get(entry.item), now.get(entry.item))
    return entries


def _entry(then: Known | None, now: Known | None) -> Iterator[ReleaseChange]:
    was_in, is_in = _is_in(then), _is_in(now)
    if then and was_in and not is_in:
        yield ReleaseChange(then.source_id, then.item, REMOVED)
    elif now and is_in and not was_in:
        yield ReleaseChange(now.source_id, now.item, ADDED)
    elif isinstance(then, SnapshotRow) and isinstance(now, SnapshotRow):
        renamed = [Change("Id", then.source_id, now.source_id)] * (then.source_id != now.source_id)
        translated = _translation_changes(then, now)
        edits = () if then.content == now.content else changes_between(then.content, now.content)
        if changes := [*renamed, *edits, *translated]:
            yield ReleaseChange(now.source_id, now.item, CHANGED, changes)


def _translation_changes(then: SnapshotRow, now: SnapshotRow) -> Iterator[Change]:
    for code in sorted({*then.accepted, *now.accepted}):
        old, new = (row.accepted[code].texts if code in row.accepted else None for row in (then, now))
        if not (old and new):
            yield Change(f"Translation into {code}", *(" ".join(texts.turns) if texts else "" for texts in (old, new)))
        elif old != new:
            changes = changes_between(old.applied_to(now.content), new.applied_to(now.content))
            yield from (replace(change, what=f"{change.what} in {code}") for change in changes)


def _as_imported(released: Mapping[int, SnapshotRow]) -> dict[int, SnapshotRow]:
    """Return the rows as their records have them, with each accepted translation as it was uploaded."""
    rows = {pk: replace(row, content=row.source_content) for pk, row in released.items()}
    for batch in batches(row for row in rows.values() if row.accepted):
        accepted = {row.item: row.accepted for row in batch}
        for upload in Translation.objects.filter(item__in=accepted, is_edit=False).order_by("pk"):
            present = accepted[upload.item_id].get(upload.language)
            if present and upload.pk <= present.pk:
                row = rows[upload.item_id]
                row.translations = {**row.translations, upload.language: present._replace(texts=upload.texts)}
    return rows


class _Reasons:
    """What people wrote when they edited or decided on one batch of items, up to the time of the release."""

    def __init__(self, release: Release, earlier: Release | None, entries: Sequence[ReleaseChange]) -> None:
        self._is_since_import = earlier is None
        since = {"created_at__gt": earlier.created_at} if earlier else {}
        until = {"created_at__lte": release.created_at}
        edited = {"item__in": [entry.item for entry in entries if entry.kind == CHANGED], **until}
        self._revisions = lists_by((each.item_id, each) for each in Revision.objects.filter(**edited).order_by("pk"))
        versions = Translation.objects.filter(**edited, **since).order_by("pk")
        rows = versions.values_list("item", "pk", "language", "is_edit", "reason")
        self._translations = lists_by((row[0], row[1:]) for row in rows)
        decisions = Decision.objects.filter(item__in=among(entry.item for entry in entries), aspect=Aspect.QUESTION)
        self._decisions = lists_by((each.item_id, each) for each in decisions.filter(**since, **until).order_by("pk"))

    def of(self, entry: ReleaseChange, then: Known | None, now: Known | None) -> tuple[list[str], list[str]]:
        if now is None:
            return [Status.REMOVED.label], []
        rulings = self._decisions[entry.item]
        if entry.kind == REMOVED:
            drops = [
                each.reason for each in rulings if each.ruling == Decision.Ruling.DROP and now.status == Status.DROPPED
            ]
            return [status_in_words(now.status)], drops[-1:]
        if not (isinstance(then, SnapshotRow) and isinstance(now, SnapshotRow)):
            before = f"Was left out: {status_in_words(then.status).lower()}" if then else "New in the file"
            return [before], [each.reason for each in rulings[-1:]]
        revisions = [each for each in self._revisions[entry.item] if each.pk <= now.revision]
        start = max((each.pk for each in revisions if each.content == then.content), default=revisions[0].pk)
        reasons = [each.reason for each in revisions if each.pk > start]
        for pk, code, is_edit, reason in self._translations[entry.item]:
            if code in now.accepted and pk <= now.accepted[code].pk and (is_edit or not self._is_since_import):
                reasons.append(reason)
        causes = [
            f"The translation into {code} is {now.translations[code].state.replace('-', ' ')}"
            for code in sorted(then.accepted.keys() ^ now.accepted.keys())
        ]
        return causes, list(dict.fromkeys(reasons))


@cache
def status_in_words(status: str) -> str:
    """Return the words for a status, or for another reason why an item is left out of a release or an export."""
    if status.startswith("lacks-"):
        return f"Lacks the required {status.removeprefix('lacks-')}"
    return Status(status).label if status in Status.values else status.replace("-", " ").capitalize()
