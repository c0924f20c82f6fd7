"""How a release differs from the imported file or from an earlier release, and why. The answer never changes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.db.models import Q, QuerySet

from annotation.domain.changes import Change, changes_between
from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect
from annotation.models import Decision, Release, ReleaseItem, Revision, Status, Translation
from annotation.services.batches import batches
from annotation.services.columns import columns_of
from annotation.services.exports.snapshots import Row, released_rows

ADDED, CHANGED, REMOVED = KINDS = ("added", "changed", "removed")


@dataclass(frozen=True)
class Entry:
    id: str
    item: int
    kind: str
    changes: Sequence[Change] = ()
    reasons: Sequence[str] = field(default_factory=list)

    @property
    def is_rekeyed(self) -> bool:
        return any(change.what == "Key" for change in self.changes)

    def in_words(self) -> list[str]:
        return [f"{each.what}: {each.before or '(none)'} → {each.after or '(none)'}" for each in self.changes]


def previous(release: Release) -> Release | None:
    return release.benchmark.releases.filter(number__lt=release.number).order_by("number").last()


def counts_of(entries: Sequence[Entry]) -> dict[str, int]:
    counts = {kind: sum(entry.kind == kind for entry in entries) for kind in KINDS}
    return counts | {"rekeyed": sum(entry.is_rekeyed for entry in entries)}


def as_json(entries: Sequence[Entry]) -> dict[str, Any]:
    items = [{name: value for name, value in asdict(entry).items() if name != "item"} for entry in entries]
    return {**counts_of(entries), "items": items}


def changes_since(release: Release, earlier: Release | None) -> list[Entry]:
    """With no earlier release, since the version of the file that this one was made from."""
    if earlier and not (earlier.number or 0) < (release.number or 0):
        raise Refusal(f"Release {earlier.number} is not earlier than release {release.number}.", field="since")
    entries = []
    for ids in batches(_unlike(release, earlier) if earlier else _unlike_the_file(release)):
        now = _rows_of(release, ids)
        if earlier:
            then = _rows_of(earlier, ids)
        else:
            then = {pk: replace(row, content=row.source_content, status=Status.VALIDATED) for pk, row in now.items()}
            _restore_uploads(then)
        entries += _entries(release, earlier, then, now)
    return entries


def _unlike(release: Release, earlier: Release) -> list[int]:
    """The items that may have changed, in order, and then those that have gone."""
    now, then = (_in_order(each.entries.all()) for each in (release, earlier))
    return [item for item in now | then if now.get(item) != then.get(item)]


def _unlike_the_file(release: Release) -> list[int]:
    typed = Translation.objects.filter(item__benchmark=release.benchmark_id, is_edit=True).values("item")
    return list(_in_order(release.entries.filter(~Q(status=Status.VALIDATED) | Q(is_edited=True) | Q(item__in=typed))))


def _in_order(entries: QuerySet[ReleaseItem]) -> dict[int, int]:
    """Digests by item. Sorted here, since the database would read every wide row to do so."""
    position, item, digest = columns_of(entries, ("position", int), ("item", int), ("digest", int))
    order = position.argsort()
    return dict(zip(item[order].tolist(), digest[order].tolist(), strict=True))


def _rows_of(release: Release, item_ids: Sequence[int]) -> dict[int, Row]:
    ids = list(release.entries.filter(item__in=item_ids).values_list("pk", flat=True))
    return {row.item: row for row in released_rows(ReleaseItem.objects.filter(pk__in=ids))}


def _entries(release: Release, earlier: Release | None, then: dict[int, Row], now: dict[int, Row]) -> list[Entry]:
    entries = [entry for pk in now | then for entry in _entry(then.get(pk), now.get(pk))]
    reasons = _Reasons(release, earlier, entries)
    return [replace(entry, reasons=reasons.of(entry, then.get(entry.item), now.get(entry.item))) for entry in entries]


def _entry(then: Row | None, now: Row | None) -> Iterator[Entry]:
    was_in, is_in = (row is not None and row.status == Status.VALIDATED for row in (then, now))
    if then and was_in and not is_in:
        yield Entry(then.source_id, then.item, REMOVED)
    elif now and is_in and not was_in:
        yield Entry(now.source_id, now.item, ADDED)
    elif then and now and is_in:
        renamed = [Change("Id", then.source_id, now.source_id)] * (then.source_id != now.source_id)
        translated = _translation_changes(then, now)
        edits = () if then.content == now.content else changes_between(then.content, now.content)
        if changes := [*renamed, *edits, *translated]:
            yield Entry(now.source_id, now.item, CHANGED, changes)


def _translation_changes(then: Row, now: Row) -> Iterator[Change]:
    for code in sorted({*then.accepted, *now.accepted}):
        old, new = (row.accepted[code].texts if code in row.accepted else None for row in (then, now))
        if not (old and new):
            yield Change(f"Translation into {code}", *(" ".join(texts.turns) if texts else "" for texts in (old, new)))
        elif old != new:
            changes = changes_between(old.applied_to(now.content), new.applied_to(now.content))
            yield from (replace(change, what=f"{change.what} in {code}") for change in changes)


def _restore_uploads(rows: Mapping[int, Row]) -> None:
    """Put each accepted translation back to how it was uploaded, before any edit."""
    for batch in batches(row for row in rows.values() if row.accepted):
        accepted = {row.item: row.accepted for row in batch}
        for upload in Translation.objects.filter(item__in=accepted, is_edit=False).order_by("pk"):
            present = accepted[upload.item_id].get(upload.language)
            if present and upload.pk <= present.pk:
                row = rows[upload.item_id]
                row.translations = {**row.translations, upload.language: present._replace(texts=upload.texts)}


class _Reasons:
    """For one batch: what people wrote when they edited or decided, up to the time of the release."""

    def __init__(self, release: Release, earlier: Release | None, entries: Sequence[Entry]) -> None:
        self._is_since_import = earlier is None
        self._revisions: dict[int, list[Revision]] = defaultdict(list)
        self._translations: dict[int, list[tuple[int, str, bool, str]]] = defaultdict(list)
        self._decisions: dict[int, list[Decision]] = defaultdict(list)
        since = {"created_at__gt": earlier.created_at} if earlier else {}
        until = {"created_at__lte": release.created_at}
        edited = {"item__in": [entry.item for entry in entries if entry.kind == CHANGED], **until}
        for revision in Revision.objects.filter(**edited).order_by("pk"):
            self._revisions[revision.item_id].append(revision)
        versions = Translation.objects.filter(**edited, **since).order_by("pk")
        for item, pk, code, is_edit, reason in versions.values_list("item", "pk", "language", "is_edit", "reason"):
            self._translations[item].append((pk, code, is_edit, reason))
        decisions = Decision.objects.filter(item__in=[entry.item for entry in entries], aspect=Aspect.QUESTION)
        for decision in decisions.filter(**since, **until).order_by("pk"):
            self._decisions[decision.item_id].append(decision)

    def of(self, entry: Entry, then: Row | None, now: Row | None) -> list[str]:
        if now is None:
            return [Status.REMOVED.label]
        rulings = self._decisions[entry.item]
        if entry.kind == REMOVED:
            drops = [
                each.reason for each in rulings if each.ruling == Decision.Ruling.DROP and now.status == Status.DROPPED
            ]
            return [status_in_words(now.status), *drops[-1:]]
        if entry.kind == ADDED or then is None:
            before = f"Was left out: {status_in_words(then.status).lower()}" if then else "New in the file"
            return [before, *(each.reason for each in rulings[-1:])]
        revisions = [each for each in self._revisions[entry.item] if each.pk <= now.revision]
        start = max((each.pk for each in revisions if each.content == then.content), default=revisions[0].pk)
        reasons = [each.reason for each in revisions if each.pk > start]
        for pk, code, is_edit, reason in self._translations[entry.item]:
            if code in now.accepted and pk <= now.accepted[code].pk and (is_edit or not self._is_since_import):
                reasons.append(reason)
        for code in sorted(then.accepted.keys() ^ now.accepted.keys()):
            reasons.append(f"The translation into {code} is {now.translations[code].state.replace('-', ' ')}")
        return list(dict.fromkeys(reasons))


def status_in_words(status: str) -> str:
    return Status(status).label if status in Status.values else f"Lacks the required {status.removeprefix('lacks-')}"
