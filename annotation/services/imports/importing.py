"""Import a benchmark, or a new version of one: all of it, or nothing."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from django.db import IntegrityError
from django.db.models import Q

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import require_confirmed
from annotation.files.archives import is_zip
from annotation.files.media_paths import media_counter
from annotation.files.workbooks import is_workbook
from annotation.formats.folders import read_folder
from annotation.formats.reading import DataSet, ReadChoices, read_data_file
from annotation.formats.table import TableFormat
from annotation.models import Asset, Benchmark, Finding, Item, Job, Rendering, Revision, Tag, Translation
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, named, require_admin
from annotation.services.db.columns import among_texts
from annotation.services.db.locks import in_short_transactions
from annotation.services.db.memory import building_much
from annotation.services.db.rows import WORTH_ANALYSING, analyse
from annotation.services.drafts.drafts import Draft, Watch, drafting
from annotation.services.imports import lost_files, previews
from annotation.services.imports.choices import DEFAULT_LANGUAGE, ImportChoices
from annotation.services.imports.losses import warning_of_loss
from annotation.services.imports.own_exports import OwnExport, is_own_export
from annotation.services.imports.saved_exports import ExportHistory, Likeness
from annotation.services.imports.source_choice import read_as_source
from annotation.services.imports.staging import Staging
from annotation.services.imports.switching import switch
from annotation.services.imports.versions import VersionPlan, has_labels_in_texts
from annotation.services.items.browsing import translated_languages
from annotation.services.items.findings import refresh_twins
from annotation.services.items.sources import Source, benchmark_fields, sources_of
from annotation.services.jobs import jobs
from annotation.services.storage import intake
from annotation.services.storage.store_lock import keeping_files
from annotation.services.studies.planning.seat_backfill import follow_later, follow_now
from annotation.services.translations.translation_findings import recheck_recurring

Summary = dict[str, Any]
_MAX_ATTEMPTS = 3


class Stale(Refusal):
    """The benchmark is no longer as it was when someone approved the changes."""


@dataclass(frozen=True)
class ReadBenchmark:
    """A file that has been read and can be imported."""

    choices: ImportChoices
    benchmark: Benchmark | None
    """The benchmark that the file is a new version or another source of, if any."""
    data: DataSet
    folders: list[Path]
    progress: Progress
    source: Source
    """The source as it will be after the import."""
    has_own_folders: bool
    """Whether the folders were given for this benchmark, and are not just where its file happens to lie."""
    may_be_export: bool = False
    """Whether the file may be an export of the benchmark, which lacks items that nobody meant to remove."""

    def gather(self) -> intake.Stock:
        contents = (item.content for item in self.data.items)
        return intake.gather(contents, self.folders, self.data.embedded, self.progress, is_deep=self.has_own_folders)

    def preview(self, stock: intake.Stock) -> Summary:
        self.progress("Comparing", 0, 0)
        plan = VersionPlan(self.benchmark, self.source, self.data, stock)
        findings = previews.findings_of(plan.outcome(), self.data.shape.format.scorer, stock, self.progress)
        findings = previews.with_translation_findings(self.benchmark, plan, findings)
        warning = self._warning(stock)
        return self._summary(plan, stock) | {"findings": findings, "digest": plan.digest(), "warning": warning}

    def apply(
        self, actor: Actor, stock: intake.Stock, before_commit: Callable[[Benchmark, Summary], None], digest: str = ""
    ) -> Summary:
        """Import the file. Given a digest, do so only if the changes are still those of the preview that gave it."""
        if self.benchmark:
            require_confirmed(self._warning(stock), self.benchmark.name, self.choices.confirm)
        lost_files.put_back(stock.files, lost_files.lost_among((asset.pk for asset, _ in stock.files), self.progress))
        intake.keep(stock.files, self.progress)
        facts = benchmark_fields([self.source])
        for _ in range(_MAX_ATTEMPTS):
            with drafting(f"the import of {self.choices.name}", self.benchmark, **facts) as draft:
                watch = Watch(self.benchmark) if self.benchmark else None
                staging = Staging(actor, draft, self.benchmark, self.source)
                plan = self._stage(staging, stock)
                if digest and digest != plan.digest():
                    raise Stale("The benchmark has changed since this was shown. Look again before you apply it.")
                summary = self._summary(plan, stock)
                new_items = Item.every.filter(benchmark=draft.holder, replaces=None)
                added = list(new_items.values_list("pk", flat=True)) if watch else []
                with draft.short_transaction(self.benchmark):
                    if watch and (watch.has_missed_a_switch() or watch.changed() & staging.changes.replaced):
                        continue
                    benchmark = self._switched(staging, plan, watch) if watch else self._published(draft)
                    self._record(actor, benchmark, summary)
                    before_commit(benchmark, summary)
                    jobs.enqueue(actor, Job.Kind.PROBE, benchmark.pk)
            if watch:
                follow_now(benchmark.pk, [*staging.changes.replaced, *added])
                recheck_recurring(benchmark, translated_languages(benchmark))
                _recheck_later_twins(benchmark, self.source)
            return summary
        raise Refusal("People kept editing the items that this version changes. Pause their studies, and try again.")

    def _warning(self, stock: intake.Stock) -> str:
        return warning_of_loss(self.benchmark, self.source, self.data, stock, may_be_export=self.may_be_export)

    def _stage(self, staging: Staging, stock: intake.Stock) -> VersionPlan:
        self.progress("Saving items", 0, len(self.data.entries))
        if self.benchmark:
            self.benchmark.refresh_from_db()
            if self.choices.add and self.source.number <= len(self.benchmark.sources):
                raise Refusal("Someone has just added another source. Nothing was imported, so add this file again.")
        done, plan = 0, VersionPlan(self.benchmark, self.source, self.data, stock)
        for steps in plan.steps():
            staging.add(steps)
            done += len(steps)
            self.progress("Saving items", done, len(self.data.entries))
        if len(self.data.entries) >= WORTH_ANALYSING:
            analyse(Item, Revision, Revision.assets.through, Asset, Tag, Finding, Translation, Rendering)
        if not self.benchmark:
            recheck_recurring(staging.benchmark, {code for item in self.data.items for code in item.translations})
        return plan

    def _switched(self, staging: Staging, plan: VersionPlan, watch: Watch) -> Benchmark:
        benchmark = staging.benchmark
        sources = {source.number: source for source in (*sources_of(benchmark), self.source)}
        Benchmark.objects.filter(pk=benchmark.pk).update(**benchmark_fields(list(sources.values())))
        benchmark.exported_files.filter(sha256__in=among_texts(self.source.checksums)).delete()
        switch(staging, plan, watch.changed())
        follow_later(benchmark.pk)
        watch.note_switch()
        benchmark.refresh_from_db()
        return benchmark

    def _published(self, draft: Draft) -> Benchmark:
        try:
            return draft.publish_as(self.choices.name)
        except IntegrityError as error:
            message = f"Someone has just imported another benchmark as {self.choices.name!r}. Choose another name."
            raise Refusal(message, field="name") from error

    def _summary(self, plan: VersionPlan, stock: intake.Stock) -> Summary:
        # A new version's items may have their media already.
        is_version = self.benchmark and not self.choices.add
        notes = self.data.notes + ([] if is_version else previews.media_notes(self.data, stock))
        summary = {"format": self.data.shape.format.name, **plan.counts(), "notes": notes}
        summary |= previews.reading_of(self.data)
        summary |= {"source": self.source.name, "tags": dict(self.source.tags), "is_added": self.choices.add}
        summary["sources"] = max(self.source.number, len(sources_of(self.benchmark)))
        return summary | ({"differences": plan.differences()} if self.benchmark else {})

    def _record(self, actor: Actor, benchmark: Benchmark, summary: Summary) -> None:
        counts = ", ".join(f"{summary[count]:,} {count}" for count in ("added", "changed", "removed") if summary[count])
        is_version = self.benchmark and not self.choices.add
        action, what = (log.Action.EDIT, "New version") if is_version else (log.Action.IMPORT, "Imported")
        which = f", as the source {self.source.name}" * (len(benchmark.sources) > 1)
        how = self.source.made or f"{what} from {self.data.name}"
        log.record(actor, action, benchmark, f"{how}{which}: {counts or 'no item changed'}")


def _recheck_later_twins(benchmark: Benchmark, source: Source) -> None:
    """Check again the items of later sources that repeat an item of this one, or did so."""
    if source.number < len(benchmark.sources):
        own = benchmark.items.present().filter(source_number=source.number).values("revision__fingerprint")
        twins = Q(revision__fingerprint__in=own) | Q(findings__code="duplicate-item")
        later = benchmark.items.present().filter(twins, source_number__gt=source.number)
        fingerprints = list(later.values_list("revision__fingerprint", flat=True).distinct())
        in_short_transactions(benchmark.pk, fingerprints, partial(refresh_twins, benchmark.pk), most=100)


@keeping_files()
@building_much()
def import_path(
    actor: Actor, choices: ImportChoices, path: Path, media: Path | None = None, progress: Progress = no_progress
) -> Summary:
    """Import from this machine's disk. A new version applies at once. The media check is left queued."""
    require_admin(actor)
    choices = choices.cleaned()
    with ExitStack() as stack:
        try:
            benchmark = named(Benchmark.objects.all(), choices.name)
            arrival = stack.enter_context(arriving(choices, benchmark, path, media, progress))
        except OwnExport as export:
            return export.summary

        def remember_origin(benchmark: Benchmark, summary: Summary) -> None:
            files = [each.resolve().as_uri() for each in (arrival.data.paths if path.is_dir() else [path])]
            benchmark.save_with(origin="\n".join(dict.fromkeys([*benchmark.origin.split(), *files])))

        stock = arrival.gather()
        return arrival.preview(stock) if choices.dry_run else arrival.apply(actor, stock, remember_origin)


@contextmanager
def arriving(
    choices: ImportChoices, benchmark: Benchmark | None, path: Path, media: Path | None, progress: Progress
) -> Iterator[ReadBenchmark]:
    with ExitStack() as stack:
        progress("Reading the file", 0, 0)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="earmark-")))
        is_folder = path.is_dir() or (is_zip(path) and not is_workbook(path))
        has_own_folders = bool(media) or is_folder

        @cache
        def opened(place: Path) -> Path:
            return stack.enter_context(intake.as_folder(place, progress, choices.zip_encoding))

        @cache
        def counter() -> Callable[[Sequence[str]], int]:
            return media_counter([opened(media or path) if has_own_folders else path.parent], is_deep=has_own_folders)

        def read(earlier: Source | None) -> DataSet:
            # The media is unpacked only when it is needed, so that a bad file is refused at once.
            reading = replace(_reading(choices, benchmark, earlier), count_files=lambda names: counter()(names))
            if is_folder:
                data = read_folder(opened(path), path.resolve().name, scratch, reading)
            else:
                data = read_data_file(path, scratch, reading)
            if history and earlier:
                likenesses[earlier.number] = history.likeness(earlier, data)
                # With tags, even the same items are news.
                if likenesses[earlier.number] is Likeness.EXPORT and not choices.tags:
                    raise OwnExport(history.benchmark)
            return data

        may_be_export = not (choices.add or choices.even_if_exported)
        history = ExportHistory.if_exported(benchmark) if benchmark and may_be_export else None
        likenesses: dict[int, Likeness] = {}
        if benchmark and may_be_export and is_own_export(benchmark, opened(path) if is_folder else path):
            raise OwnExport(benchmark)
        source, data = read_as_source(benchmark, choices, read)
        common = Path(os.path.commonpath([each.parent for each in data.paths]))
        folders = (
            [opened(media)] if media else list(dict.fromkeys([common, opened(path)])) if is_folder else [path.parent]
        )
        is_doubtful = likenesses.get(source.number, Likeness.VERSION) is not Likeness.VERSION
        yield ReadBenchmark(choices, benchmark, data, folders, progress, source, has_own_folders, is_doubtful)


def _reading(choices: ImportChoices, benchmark: Benchmark | None, earlier: Source | None) -> ReadChoices:
    """Return how to read a file: as the choices say, and otherwise as the source's last version was read."""
    before, usual = earlier.shape.format if earlier else None, earlier or benchmark
    mapping = before.mapping if isinstance(before, TableFormat) else None
    language = choices.language or (usual.language if usual else DEFAULT_LANGUAGE)
    reading = ReadChoices(choices.format, choices.mapping, choices.encoding, choices.sheet, mapping, language)
    return replace(reading, keeps_tight_labels=bool(benchmark and earlier and has_labels_in_texts(benchmark, earlier)))
