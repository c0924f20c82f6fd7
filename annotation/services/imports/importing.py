"""Import a benchmark, or a new version of one: all of it, or nothing."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction

from annotation.domain.errors import Refusal
from annotation.domain.languages import clean_language
from annotation.domain.text import clean_name, require_storable
from annotation.files.archives import is_zip
from annotation.files.text import clean_encoding
from annotation.files.workbooks import is_workbook
from annotation.formats import format_named
from annotation.formats.choices import KeyStyle
from annotation.formats.folders import read_folder
from annotation.formats.reading import DataSet, ReadChoices, read_data_file
from annotation.formats.table import Table
from annotation.models import Benchmark, Job
from annotation.services import jobs, log
from annotation.services.access import Actor, named, require_admin
from annotation.services.imports import intake, previews
from annotation.services.imports.applying import apply_plan
from annotation.services.imports.versions import Plan, plan_for, shape_of
from annotation.services.jobs import Progress, no_progress
from annotation.services.locks import writing
from annotation.services.store_lock import keeping_files
from annotation.services.translating import translation_counts

Summary = dict[str, Any]
DEFAULT_LANGUAGE = "en"


@dataclass(frozen=True)
class ImportChoices:
    name: str
    format: str = ""
    """Detected when empty, as are the encoding and the sheet."""
    language: str = ""
    """When empty, that of the version before, or English."""
    dry_run: bool = False
    mapping: dict[str, list[str]] = field(default_factory=dict)
    encoding: str = ""
    sheet: str = ""

    def cleaned(self) -> "ImportChoices":
        require_storable("".join([self.sheet, *map("".join, self.mapping.values())]), "The sheet or mapping")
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
class Arrival:
    """A file that has been read and can be imported."""

    choices: ImportChoices
    benchmark: Benchmark | None
    """The one that it is a new version of."""
    data: DataSet
    folders: list[Path]
    progress: Progress
    language: str

    def gather(self) -> intake.Stock:
        contents = (item.content for item in self.data.items)
        return intake.gather(contents, self.folders, self.data.embedded, self.progress)

    def preview(self, stock: intake.Stock) -> Summary:
        self.progress("Comparing", 0, 0)
        plan = plan_for(self.benchmark, self.data, stock, self.language)
        findings = previews.findings_of(plan.outcome(), self.data.shape.format.scorer, stock, self.progress)
        findings = translation_counts.after_import(self.benchmark, plan, findings)
        return self._summary(plan) | {"findings": findings, "digest": plan.digest()}

    def apply(
        self, actor: Actor, stock: intake.Stock, before_commit: Callable[[Benchmark, Summary], None], digest: str = ""
    ) -> Summary:
        """With a digest, only if the changes are still those of the preview that gave it."""
        intake.keep(stock.files, self.progress)
        self.progress("Saving items", 0, 0)
        shape = self.data.shape
        facts = {
            "format": shape.format.name,
            "scorer": shape.format.scorer,
            "language": self.language,
            "file_name": self.data.name,
            "layout": shape.to_json(),
        }
        with writing(self.benchmark.pk) if self.benchmark else transaction.atomic():
            if self.benchmark:
                self.benchmark.refresh_from_db()
            plan = plan_for(self.benchmark, self.data, stock, self.language)
            if digest and digest != plan.digest():
                raise Stale("The benchmark has changed since this was shown. Look again before you apply it.")
            summary = self._summary(plan)
            benchmark = self._saved(facts)
            apply_plan(actor, benchmark, plan)
            _record(actor, benchmark, summary, is_version=self.benchmark is not None)
            before_commit(benchmark, summary)
            jobs.enqueue(actor, Job.Kind.PROBE, benchmark.pk)
        return summary | {"findings": translation_counts.all_finding_counts(benchmark)}

    def _saved(self, facts: dict[str, Any]) -> Benchmark:
        if self.benchmark:
            Benchmark.objects.filter(pk=self.benchmark.pk).update(**facts)
            self.benchmark.refresh_from_db()
            return self.benchmark
        try:
            return Benchmark.objects.create(name=self.choices.name, **facts)
        except IntegrityError as error:
            message = f"Someone has just imported another benchmark as {self.choices.name!r}. Choose another name."
            raise Refusal(message, field="name") from error

    def _summary(self, plan: Plan) -> Summary:
        layout = self.data.shape.format
        summary: Summary = {"format": layout.name, **plan.counts(), "notes": self.data.notes}
        if isinstance(layout, Table):
            mapping = layout.mapping
            summary["mapping"] = {name: ", ".join(columns) for name, columns in mapping.columns.items() if columns}
            if mapping.of("answer") or not mapping.of("reference"):
                summary["mapping"]["key"] = KeyStyle(mapping.key).label if mapping.of("answer") else "withheld"
            summary["examples"] = list(map(previews.in_words, previews.sample_of(self.data.items)))
        return summary | ({"differences": plan.differences()} if self.benchmark else {})


def _record(actor: Actor, benchmark: Benchmark, summary: Summary, *, is_version: bool) -> None:
    counts = ", ".join(f"{summary[count]:,} {count}" for count in ("added", "changed", "removed") if summary[count])
    action, what = (log.Action.EDIT, "New version") if is_version else (log.Action.IMPORT, "Imported")
    log.record(actor, action, benchmark, f"{what} from {benchmark.file_name}: {counts or 'no item changed'}")


@keeping_files()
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
) -> Iterator[Arrival]:
    before = shape_of(benchmark).format if benchmark else None
    earlier = before.mapping if isinstance(before, Table) else None
    language = choices.language or (benchmark.language if benchmark else DEFAULT_LANGUAGE)
    reading = ReadChoices(choices.format, choices.mapping, choices.encoding, choices.sheet, earlier, language)
    with ExitStack() as stack:
        progress("Reading the file", 0, 0)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="earmark-")))
        if path.is_dir() or (is_zip(path) and not is_workbook(path)):
            folder = stack.enter_context(intake.as_folder(path, progress))
            data = read_folder(folder, path.resolve().name, scratch, reading)
            folders = list(dict.fromkeys([Path(os.path.commonpath([each.parent for each in data.paths])), folder]))
        else:
            data = read_data_file(path, scratch, reading)
            folders = [path.parent]
        if media:
            folders = [stack.enter_context(intake.as_folder(media, progress))]
        yield Arrival(choices, benchmark, data, folders, progress, language)
