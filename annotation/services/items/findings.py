"""Keep items' findings up to date, count them, and dismiss warnings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Self

from django.db.models import Count, F, Q, QuerySet

from annotation.checks import all_checks, run_checks, run_set_checks
from annotation.checks.copies import duplicate_clip
from annotation.checks.splits import clip_in_two_splits
from annotation.domain.errors import Refusal
from annotation.domain.findings import KeyShape, SetCheck, Skew, Subject
from annotation.domain.item import Content
from annotation.models import Asset, Benchmark, Finding, Item, Revision, Role
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.batches import batches, dicts_by
from annotation.services.db.columns import among
from annotation.services.db.locks import require_lock, short_transaction
from annotation.services.items.duplicate_clips import items_with_copies
from annotation.services.items.shared_clips import items_with_shared_clips
from annotation.services.items.sources import sources_of


@dataclass
class MediaFacts:
    """What the checks know of some assets, by hash."""

    faults: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, dict[str, str]] = field(default_factory=dict)
    likenesses: dict[str, bytes] = field(default_factory=dict)
    pending: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, hashes: Iterable[str]) -> Self:
        facts = cls()
        for batch in batches(hashes):
            rows = Asset.objects.filter(pk__in=batch).values_list("pk", "state", "fault", "warnings", "likeness")
            for pk, state, fault, warnings, likeness in rows:
                facts.likenesses[pk] = bytes(likeness)
                if warnings:
                    facts.warnings[pk] = warnings
                if state == Asset.State.BROKEN:
                    facts.faults[pk] = fault
                elif state == Asset.State.PENDING:
                    facts.pending.add(pk)
        return facts

    def findings_in(
        self, content: Content, scorer: str, misalignment: str, twin: str, required_parts: str
    ) -> dict[str, str]:
        """Run the checks on one item, and return their messages by code."""
        subject = Subject(
            content, self.faults, self.warnings, scorer, misalignment, twin, self.likenesses, required_parts
        )
        return {noticed.check.id: noticed.message for noticed in run_checks(subject)}


def refresh_findings(items: Sequence[Item]) -> None:
    """Check one batch of a benchmark's items again. A dismissed warning stays so if unchanged."""
    if not items:
        return
    require_lock(items[0].benchmark_id)
    ids, media = [item.pk for item in items], _media_of(items)
    old = Finding.objects.filter(item__in=ids)
    dismissed = set(old.filter(is_dismissed=True).values_list("item", "code", "message"))
    old.delete()
    Finding.objects.bulk_create(
        Finding(item_id=pk, code=code, message=message, is_dismissed=(pk, code, message) in dismissed)
        for pk, found in _found_in(items, media).items()
        for code, message in found.items()
    )
    waiting = [item.pk for item in items if media.pending & item.current.content.assets()]
    Item.objects.filter(pk__in=waiting, awaits_probe=False).update(awaits_probe=True)
    Item.objects.filter(pk__in=set(ids) - set(waiting), awaits_probe=True).update(awaits_probe=False)


def with_other_findings(items: Sequence[Item]) -> list[int]:
    """Return the ids of the items in one batch whose findings a refresh would change. It needs no lock."""
    if not items:
        return []
    stored = stored_findings([item.pk for item in items])
    return [pk for pk, found in _found_in(items, _media_of(items)).items() if found != stored[pk]]


def stored_findings(item_ids: Sequence[int]) -> dict[int, dict[str, str]]:
    return dicts_by(Finding.objects.filter(item__in=item_ids).values_list("item", "code", "message"))


def _media_of(items: Sequence[Item]) -> MediaFacts:
    return MediaFacts.of({asset for item in items for asset in item.current.content.assets()})


def _found_in(items: Sequence[Item], media: MediaFacts) -> dict[int, dict[str, str]]:
    benchmark = Benchmark.objects.only("sources").get(pk=items[0].benchmark_id)
    twins, scorers = _earlier_twins(benchmark, items), [source.scorer for source in sources_of(benchmark)]
    return {
        item.pk: media.findings_in(
            item.current.content,
            scorers[item.source_number - 1],
            item.misalignment,
            twins.get(item.pk, ""),
            item.required_parts,
        )
        for item in items
    }


def refresh_twins(benchmark_id: int, fingerprints: Sequence[str]) -> None:
    """Check the items with these fingerprints again. An edit, drop or restore can make or end duplicates."""
    for some in batches(set(fingerprints)):
        alike = Item.objects.filter(benchmark=benchmark_id, revision__fingerprint__in=some).select_related("revision")
        for batch in batches(list(alike)):
            refresh_findings(batch)


def _earlier_twins(benchmark: Benchmark, items: Sequence[Item]) -> dict[int, str]:
    # The benchmark is no condition, or SQLite would go through all its items instead of the fingerprints' index.
    alike = Revision.objects.filter(fingerprint__in={i.current.fingerprint for i in items}, item__revision=F("pk"))
    columns = ("fingerprint", "item__benchmark", "item__is_dropped", "item__position", "item__source_id")
    firsts: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for fingerprint, owner, is_dropped, position, source_id in alike.values_list(*columns):
        if owner == benchmark.pk and not is_dropped:
            firsts[fingerprint].append((position, source_id))
    earliest = {fingerprint: min(places) for fingerprint, places in firsts.items()}
    return {
        item.pk: first[1]
        for item in items
        if (first := earliest.get(item.current.fingerprint)) and first[0] < item.position
    }


def skews_of(benchmark: Benchmark) -> list[tuple[SetCheck, Skew]]:
    columns = [f"revision__{each.name}" for each in fields(KeyShape)]
    rows = benchmark.items.filter(is_dropped=False).values_list(*columns).annotate(Count("pk"))
    return run_set_checks({KeyShape(*shape): items for *shape, items in rows})


def item_finding_counts(benchmark: Benchmark) -> dict[str, int]:
    findings = Finding.objects.filter(item__benchmark=benchmark, item__is_dropped=False, is_dismissed=False)
    counts = dict(findings.filter(code__in=all_checks()).values_list("code").annotate(Count("pk")).order_by("code"))
    unstored = {
        clip_in_two_splits.id: items_with_shared_clips(benchmark.pk).count(),
        duplicate_clip.id: len(items_with_copies(benchmark.pk)),
    }
    return counts | {code: count for code, count in unstored.items() if count}


def having_finding(benchmark: Benchmark, code: str) -> Q:
    """Return a filter for the items that a finding's count stands for."""
    if code == clip_in_two_splits.id:
        return Q(pk__in=items_with_shared_clips(benchmark.pk))
    if code == duplicate_clip.id:
        return Q(pk__in=among(items_with_copies(benchmark.pk)))
    if code in all_checks():
        return Q(is_dropped=False, pk__in=Finding.objects.filter(code=code, is_dismissed=False).values("item"))
    favoured = {check.id: {f"revision__{skew.field}": skew.value} for check, skew in skews_of(benchmark)}
    return Q(is_dropped=False, **favoured[code]) if code in favoured else Q(pk=None)


def can_be_dismissed(code: str) -> bool:
    check = all_checks().get(code)
    return check is not None and check.is_stored and not check.blocks_validation


def set_dismissed(actor: Actor, benchmark: Benchmark, items: QuerySet[Item], code: str, is_dismissed: bool) -> int:
    require_role(actor, benchmark.pk, Role.OWNER)
    if not can_be_dismissed(code):
        raise Refusal("Only a warning can be dismissed. For a blocking finding, edit the item or drop it.")
    chosen = Finding.objects.filter(item__benchmark=benchmark, item__in=items.values("pk"), code=code)
    count = 0
    for batch in batches(list(chosen.values_list("pk", flat=True)), 5000):
        with short_transaction(benchmark.pk):
            changed = Finding.objects.filter(pk__in=among(batch)).update(is_dismissed=is_dismissed)
            log.record_dismissal(actor, benchmark, code, changed, "item", is_dismissed=is_dismissed)
        count += changed
    return count
