"""Import a benchmark, or a new version of one: all of it, or nothing."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from django.db import IntegrityError

from annotation.domain.errors import Refusal
from annotation.domain.languages import clean_language
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import clean_name, require_storable
from annotation.files.archives import is_zip
from annotation.files.media_paths import media_counter
from annotation.files.text import clean_encoding
from annotation.files.workbooks import is_workbook
from annotation.formats import format_named
from annotation.formats.folders import read_folder
from annotation.formats.reading import DataSet, ReadChoices, read_data_file
from annotation.formats.table import TableFormat
from annotation.models import Asset, Benchmark, Finding, Item, Job, Rendering, Revision, Tag, Translation
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, named, require_admin
from annotation.services.db.memory import building_much
from annotation.services.db.rows import WORTH_ANALYSING, analyse
from annotation.services.drafts.drafts import Draft, Watch, drafting
from annotation.services.imports import lost_files, previews
from annotation.services.imports.losses import warning_of_loss
from annotation.services.imports.staging import Staging
from annotation.services.imports.switching import switch
from annotation.services.imports.versions import VersionPlan, has_labels_in_texts
from annotation.services.items.browsing import translated_languages
from annotation.services.items.confirming import require_confirmed
from annotation.services.items.shapes import shape_of
from annotation.services.jobs import jobs
from annotation.services.storage import intake
from annotation.services.storage.store_lock import keeping_files
from annotation.services.studies.planning.seat_backfill import follow_later, follow_now
from annotation.services.translations import translation_counts
from annotation.services.translations.translation_findings import recheck_recurring

Summary = dict[str, Any]
DEFAULT_LANGUAGE = "en"
_MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class ImportChoices:
    name: str
    format: str = ""
    """The file's format. It is detected when empty, as is the sheet."""
    language: str = ""
    """The items' language. When empty, that of the version before, or English."""
    dry_run: bool = False
    mapping: dict[str, list[str]] = field(default_factory=dict)
    encoding: str = ""
    sheet: str = ""
    zip_encoding: str = ""
    confirm: str = ""
    """The name again, which a version needs if it would remove or replace most items."""

    def cleaned(self) -> "ImportChoices":
        require_storable(
            "".join([self.sheet, self.confirm, *map("".join, self.mapping.values())]), "The sheet, mapping or name"
        )
        return replace(
            self,
            name=clean_name(self.name, "benchmark", in_urls=True),
            format=self.format and format_named(self.format).name,
            language=self.language and clean_language(self.language),
            encoding=clean_encoding(self.encoding),
        )


class Stale(Refusal):
    """The benchmark is no longer as it was when someone approved the changes."""


@dataclass(frozen=True)
class ReadBenchmark:
    """A file that has been read and can be imported."""

    choices: ImportChoices
    benchmark: Benchmark | None
    """The benchmark that the file is a new version of, if any."""
    data: DataSet
    folders: list[Path]
    progress: Progress
    language: str
    has_own_folders: bool
    """Whether the folders were given for this benchmark, and are not just where its file happens to lie."""

    def gather(self) -> intake.Stock:
        contents = (item.content for item in self.data.items)
        return intake.gather(contents, self.folders, self.data.embedded, self.progress, is_deep=self.has_own_folders)

    def preview(self, stock: intake.Stock) -> Summary:
        self.progress("Comparing", 0, 0)
        plan = VersionPlan(self.benchmark, self.data, stock, self.language)
        findings = previews.findings_of(plan.outcome(), self.data.shape.format.scorer, stock, self.progress)
        findings = previews.with_translation_findings(self.benchmark, plan, findings)
        warning = warning_of_loss(self.benchmark, self.data, stock)
        return self._summary(plan, stock) | {"findings": findings, "digest": plan.digest(), "warning": warning}

    def apply(
        self, actor: Actor, stock: intake.Stock, before_commit: Callable[[Benchmark, Summary], None], digest: str = ""
    ) -> Summary:
        """Import the file. Given a digest, do so only if the changes are still those of the preview that gave it."""
        if self.benchmark:
            warning = warning_of_loss(self.benchmark, self.data, stock)
            require_confirmed(warning, self.benchmark.name, self.choices.confirm)
        lost_files.put_back(stock.files, lost_files.lost_among((asset.pk for asset, _ in stock.files), self.progress))
        intake.keep(stock.files, self.progress)
        shape = self.data.shape
        facts = {
            "format": shape.format.name,
            "scorer": shape.format.scorer,
            "language": self.language,
            "file_name": self.data.name,
            "layout": shape.to_json(),
        }
        for _ in range(_MAX_ATTEMPTS):
            with drafting(f"the import of {self.choices.name}", self.benchmark, **facts) as draft:
                staging = Staging(actor, draft, self.benchmark)
                watch = Watch(self.benchmark) if self.benchmark else None
                plan = self._stage(staging, stock)
                if digest and digest != plan.digest():
                    raise Stale("The benchmark has changed since this was shown. Look again before you apply it.")
                summary = self._summary(plan, stock)
                added = (
                    list(Item.every.filter(benchmark=draft.holder, replaces=None).values_list("pk", flat=True))
                    if watch
                    else []
                )
                with draft.short_transaction(self.benchmark):
                    if watch and (watch.has_missed_a_switch() or watch.changed() & staging.changes.replaced):
                        continue
                    benchmark = self._switched(staging, plan, watch, facts) if watch else self._published(draft)
                    _record(actor, benchmark, summary, is_version=self.benchmark is not None)
                    before_commit(benchmark, summary)
                    jobs.enqueue(actor, Job.Kind.PROBE, benchmark.pk)
            if watch:
                follow_now(benchmark.pk, [*staging.changes.replaced, *added])
                recheck_recurring(benchmark, translated_languages(benchmark))
            return summary | {"findings": translation_counts.all_finding_counts(benchmark)}
        raise Refusal("People kept editing the items that this version changes. Pause their studies, and try again.")

    def _stage(self, staging: Staging, stock: intake.Stock) -> VersionPlan:
        self.progress("Saving items", 0, len(self.data.entries))
        if self.benchmark:
            self.benchmark.refresh_from_db()
        plan = VersionPlan(self.benchmark, self.data, stock, self.language)
        for steps in plan.steps():
            staging.add(steps)
            self.progress("Saving items", steps[-1].position + 1, len(self.data.entries))
        if len(self.data.entries) >= WORTH_ANALYSING:
            analyse(Item, Revision, Revision.assets.through, Asset, Tag, Finding, Translation, Rendering)
        if not self.benchmark:
            recheck_recurring(staging.benchmark, {code for item in self.data.items for code in item.translations})
        return plan

    def _switched(self, staging: Staging, plan: VersionPlan, watch: Watch, facts: dict[str, Any]) -> Benchmark:
        benchmark = staging.benchmark
        switch(staging, plan, watch.changed())
        follow_later(benchmark.pk)
        watch.note_switch()
        Benchmark.objects.filter(pk=benchmark.pk).update(**facts)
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
        notes = self.data.notes + ([] if self.benchmark else previews.media_notes(self.data, stock))
        summary = {"format": self.data.shape.format.name, **plan.counts(), "notes": notes}
        summary |= previews.reading_of(self.data)
        return summary | ({"differences": plan.differences()} if self.benchmark else {})


def _record(actor: Actor, benchmark: Benchmark, summary: Summary, *, is_version: bool) -> None:
    counts = ", ".join(f"{summary[count]:,} {count}" for count in ("added", "changed", "removed") if summary[count])
    action, what = (log.Action.EDIT, "New version") if is_version else (log.Action.IMPORT, "Imported")
    log.record(actor, action, benchmark, f"{what} from {benchmark.file_name}: {counts or 'no item changed'}")


@keeping_files()
@building_much()
def import_path(
    actor: Actor, choices: ImportChoices, path: Path, media: Path | None = None, progress: Progress = no_progress
) -> Summary:
    """Import from this machine's disk. A new version applies at once. The media check is left queued."""
    require_admin(actor)
    choices = choices.cleaned()
    with arriving(choices, named(Benchmark.objects.all(), choices.name), path, media, progress) as arrival:

        def remember_origin(benchmark: Benchmark, summary: Summary) -> None:
            files = [each.resolve().as_uri() for each in (arrival.data.paths if path.is_dir() else [path])]
            benchmark.origin = "\n".join(dict.fromkeys([*benchmark.origin.split(), *files]))
            benchmark.save(update_fields=["origin"])

        stock = arrival.gather()
        return arrival.preview(stock) if choices.dry_run else arrival.apply(actor, stock, remember_origin)


@contextmanager
def arriving(
    choices: ImportChoices, benchmark: Benchmark | None, path: Path, media: Path | None, progress: Progress
) -> Iterator[ReadBenchmark]:
    before = shape_of(benchmark).format if benchmark else None
    earlier = before.mapping if isinstance(before, TableFormat) else None
    language = choices.language or (benchmark.language if benchmark else DEFAULT_LANGUAGE)
    reading = ReadChoices(choices.format, choices.mapping, choices.encoding, choices.sheet, earlier, language)
    reading = replace(reading, keeps_tight_labels=bool(benchmark and has_labels_in_texts(benchmark)))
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

        # The media is unpacked only when it is needed, so that a bad file is refused at once.
        reading = replace(reading, count_files=lambda names: counter()(names))
        if is_folder:
            data = read_folder(opened(path), path.resolve().name, scratch, reading)
            common = Path(os.path.commonpath([each.parent for each in data.paths]))
            folders = list(dict.fromkeys([common, opened(path)]))
        else:
            data, folders = read_data_file(path, scratch, reading), [path.parent]
        folders = [opened(media)] if media else folders
        yield ReadBenchmark(choices, benchmark, data, folders, progress, language, has_own_folders)
