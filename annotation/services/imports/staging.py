"""Write what a plan says into a draft. Only the rows' insertion holds a lock, a batch at a time."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.db import connection
from django.utils import timezone

from annotation.domain.item import plain_json
from annotation.domain.translations import Pairing
from annotation.models import Benchmark, Finding, Item, Revision, Tag, Translation
from annotation.services.accounts.access import Actor
from annotation.services.db.rows import insert, next_ids
from annotation.services.drafts.drafts import Draft
from annotation.services.imports.late_files import missing_paths, revisions_lacking_files
from annotation.services.imports.versions import IMPORTED_FROM, Step
from annotation.services.items.findings import MediaFacts, stored_findings
from annotation.services.items.revisions import Derived, derived_from, search_text
from annotation.services.items.sources import Source
from annotation.services.translations import translation_findings
from annotation.services.translations.translation_staging import Staged, stage_translations


@dataclass
class StagedChanges:
    """What the switch must know besides the draft's rows. All ids are of real rows."""

    replaced: set[int] = field(default_factory=set)
    """The items that have a stand-in."""
    renamed: list[int] = field(default_factory=list)
    retagged: list[int] = field(default_factory=list)
    repictured: list[int] = field(default_factory=list)
    still_clashing: list[int] = field(default_factory=list)
    """The items with a clash from an earlier version. An owner may settle these before the switch."""
    completed: list[int] = field(default_factory=list)
    """The revisions that differ from the new ones only by files that were missing."""
    regrouped: list[int] = field(default_factory=list)
    moved: list[tuple[int, int, int]] = field(default_factory=list)
    """Position, group number and id of each item that changes in nothing else."""
    translation_findings: dict[int, dict[str, str]] = field(default_factory=dict)
    """The new findings of translations that stay while their source changes."""


@dataclass(slots=True)
class _Prepared:
    step: Step
    columns: dict[str, Any]
    findings: dict[str, str]
    derived: Derived
    data: str
    """The revision's JSON. Empty where the present revision stays."""
    has_new_tags: bool


class Staging:
    def __init__(self, actor: Actor, draft: Draft, benchmark: Benchmark | None, source: Source) -> None:
        self.actor, self.draft, self.benchmark = actor, draft, benchmark or draft.holder
        self.reason = source.made or f"{IMPORTED_FROM} {source.file_name}"
        self._source_number, self._scorer = source.number, source.scorer
        self.changes = StagedChanges()
        earlier = self.benchmark.items.filter(source_number__lt=source.number, is_dropped=False).order_by("-position")
        self._first_asked = dict(earlier.values_list("revision__fingerprint", "source_id")) if source.number > 1 else {}
        self._glossary = cache(lambda language: translation_findings.glossary_of(self.benchmark.pk, language))

    def add(self, steps: Sequence[Step]) -> None:
        """Write one batch of steps into the draft. Batches must come in the file's order."""
        media = MediaFacts.of({asset for step in steps for asset in step.merged.content.assets()})
        stored = stored_findings([step.item.pk for step in steps if step.item])
        prepared = (self._prepared(step, media) for step in steps)
        wanted = [each for each in prepared if self._note(each, stored)]
        self._recheck_kept_translations(wanted)
        self._note_late_files(wanted)
        if wanted:
            holders = self._insert(wanted)
            news = (new for holder, each in zip(holders, wanted, strict=True) for new in self._news(holder, each))
            stage_translations(self.actor, self.draft, self.benchmark, news, self.reason)

    def _prepared(self, step: Step, media: MediaFacts) -> _Prepared:
        read, item, content, source = step.entry.item, step.item, step.merged.content, step.merged.source
        derived = derived_from(content)
        twin = self._first_asked.get(derived.fingerprint, "")
        findings = media.findings_in(content, self._scorer, read.misalignment, twin, step.required_parts)
        if not step.is_dropped:
            self._first_asked.setdefault(derived.fingerprint, read.id)
        source_data = plain_json(source.to_json())
        clashed_at = timezone.now() if step.merged.clashes else item.clashed_at if item and content != source else None
        columns = {
            "source_id": read.id,
            "source": step.entry.source,
            "source_file": step.entry.file,
            "source_number": self._source_number,
            "source_data": source_data,
            "source_hash": derived.question_hash if source is content else source.question_hash(),
            "is_numbered": not step.entry.has_id,
            "language": step.language,
            "group": read.group,
            "direction": read.direction,
            "misalignment": read.misalignment,
            "required_parts": step.required_parts,
            # What a recipe built says so for good, even if a later version of its record does not.
            "recipe": read.built.recipe or (item.recipe if item else ""),
            "source_clips": read.built.source_clips or (item.source_clips if item else ""),
            "search_text": search_text(read.id, read.group, content),
            "is_removed": False,
            "is_dropped": step.is_dropped,
            "awaits_probe": not media.pending.isdisjoint(content.assets()),
            "clashed_at": clashed_at,
        }
        is_revised = item is None or item.current.content != content
        data = "" if not is_revised else source_data if source is content else plain_json(content.to_json())
        return _Prepared(step, columns, findings, derived, data, not item or item.current.content.tags != content.tags)

    def _note(self, new: _Prepared, stored: dict[int, dict[str, str]]) -> bool:
        """Record a step in `changes`, and tell whether it needs an item in the draft."""
        step, item, changes = new.step, new.step.item, self.changes
        if item is None:
            return True
        if item.group_number != step.group_number:
            changes.regrouped.append(item.pk)
        had = {name: getattr(item, name) for name in new.columns} | {"source_data": json.dumps(item.source_data)}
        if not (new.data or step.translations or had != new.columns or stored[item.pk] != new.findings):
            if (item.position, item.group_number) != (step.position, step.group_number):
                changes.moved.append((step.position, step.group_number, item.pk))
            return False
        changes.replaced.add(item.pk)
        changes.renamed += [item.pk] * (item.source_id != step.entry.item.id)
        changes.still_clashing += [item.pk] * bool(item.clashed_at and not step.merged.clashes)
        changes.retagged += [item.pk] * new.has_new_tags
        changes.repictured += [item.pk] * (item.current.illustrations_hash != new.derived.illustrations_hash)
        return True

    def _note_late_files(self, news: Sequence[_Prepared]) -> None:
        revised = [(new.step.item, new.step.merged.content) for new in news if new.data and new.step.item]
        self.changes.completed += revisions_lacking_files(
            {item.pk: content for item, content in revised if missing_paths(item.current.content)}
        )

    def _insert(self, news: Sequence[_Prepared]) -> Sequence[int]:
        revised = [(n, each) for n, each in enumerate(news) if each.data]
        revisions = [(e.step.item.current.number + 1 if e.step.item else 1, e.data, *e.derived) for _, e in revised]
        uses = [(n, asset) for n, (_, each) in enumerate(revised) for asset in each.step.merged.content.assets()]
        tags = [(n, *tag) for n, e in enumerate(news) if e.has_new_tags for tag in e.step.merged.content.tags.items()]
        findings = [(n, *said) for n, each in enumerate(news) for said in each.findings.items()]
        items = list(map(_item_row, news))
        signature = self.actor.signature(self.benchmark.pk)
        with self.draft.short_transaction():
            ids, revision_ids = next_ids(Item, len(news)), next_ids(Revision, len(revised))
            # A stand-in points to no revision, so that it holds on to nothing once the real item has that.
            own = {n: pk for pk, (n, each) in zip(revision_ids, revised, strict=True) if not each.step.item}
            insert(
                Revision,
                ("id", "item", "number", "data", *Derived._fields),
                [(pk, ids[n], *row) for pk, (n, _), row in zip(revision_ids, revised, revisions, strict=True)],
                reason=self.reason,
                **signature,
            )
            insert(
                Item,
                ("id", "revision", "replaces", "position", "group_number", *news[0].columns),
                [(ids[n], own.get(n), *row) for n, row in enumerate(items)],
                benchmark=self.draft.holder,
            )
            insert(Revision.assets.through, ("revision", "asset"), [(revision_ids[n], asset) for n, asset in uses])
            tagged = [(ids[n], name, value, Tag.pair_of(name, value)) for n, name, value in tags]
            insert(Tag, ("item", "name", "value", "pair"), tagged, benchmark=self.draft.holder)
            insert(Finding, ("item", "code", "message"), [(ids[n], code, message) for n, code, message in findings])
        return ids

    def _news(self, holder: int, new: _Prepared) -> Iterator[Staged]:
        step, source = new.step, new.step.merged.source
        for code, texts in step.translations.items():
            is_fresh = source is step.merged.content or source.text_hash() == new.derived.text_hash
            made_from = step.merged.content if is_fresh else source
            pairing = Pairing(made_from, texts, step.language, code, self._glossary(code), file_key=step.file_key(code))
            yield Staged(holder, step.held[code].number + 1 if code in step.held else 1, pairing, is_fresh)

    def _recheck_kept_translations(self, news: Sequence[_Prepared]) -> None:
        kept: dict[str, list[tuple[Translation, Any]]] = defaultdict(list)
        for new in news:
            step, item = new.step, new.step.item
            if item and (item.language != step.language or (new.data and not new.derived.asks_as(item.current))):
                as_it_will_be = Item(benchmark_id=item.benchmark_id, pk=item.pk, language=step.language)
                for code, held in step.held.items():
                    if code not in step.translations and held.source_hash == new.derived.text_hash:
                        held.item = as_it_will_be
                        kept[code].append((held, step.merged.content))
        for same in kept.values():
            self.changes.translation_findings |= translation_findings.out_of_date(same)


def _item_row(new: _Prepared) -> tuple[Any, ...]:
    step, columns = new.step, new.columns
    if at := columns["clashed_at"]:
        columns = columns | {"clashed_at": Item._meta.get_field("clashed_at").get_db_prep_save(at, connection)}
    return step.item and step.item.pk, step.position, step.group_number, *columns.values()
