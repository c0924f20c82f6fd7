"""Make findings and answer summaries again when the code that made them has changed, while people go on answering.

A benchmark records how far this has got with each batch, so any process can join in, or go on after a kill.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet

from annotation.checks import all_checks
from annotation.checks.translation import all_translation_checks
from annotation.domain.item import Content
from annotation.domain.progress import Progress, no_progress
from annotation.formats.blanks import StoredRecord, required_parts
from annotation.models import Answer, Benchmark, Finding, Item, Job, Translation, TranslationFinding
from annotation.models.derived_data import DerivedData, current_versions
from annotation.services.accounts.access import COMMAND
from annotation.services.db.locks import in_short_transactions, lock_benchmark
from annotation.services.items.announcements import ItemChange, ItemEvent, announce
from annotation.services.items.findings import refresh_findings
from annotation.services.items.sources import Source, sources_of
from annotation.services.jobs import jobs
from annotation.services.studies.seats.submissions import summary_columns
from annotation.services.translations.translation_findings import refresh_translation_findings


def queue_rebuilds() -> None:
    """Queue a job for each benchmark that needs one and has none."""
    for benchmark in Benchmark.with_outdated_data():
        with lock_benchmark(benchmark.pk):
            if not benchmark.jobs.filter(kind=Job.Kind.REBUILD, state__in=(Job.State.QUEUED, Job.State.RUNNING)):
                jobs.enqueue(COMMAND, Job.Kind.REBUILD, benchmark.pk)


def run_rebuild_job(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.benchmark_id is not None
    rebuild(job.benchmark_id, progress)
    return {}


def rebuild(benchmark_id: int, progress: Progress = no_progress) -> None:
    """Bring all of a benchmark's derived data up to date."""
    for benchmark in Benchmark.with_outdated_data(pk=benchmark_id):
        for sort in benchmark.outdated_data:
            _rebuild_sort(benchmark, sort, progress)


def _rebuild_sort(benchmark: Benchmark, sort: DerivedData, progress: Progress) -> None:
    stage, model, path, remake = _REBUILDS[sort]
    version, stored = current_versions()[sort.name], Benchmark.objects.filter(pk=benchmark.pk)
    if sort is DerivedData.ITEM_FINDINGS:
        for source in sources_of(benchmark):
            _refresh_required_parts(benchmark, source)
    # Rows that are added later are made by this code already.
    ids = list(model._base_manager.filter(**{path: benchmark}).order_by("pk").values_list("pk", flat=True))
    done = 0

    def advance(batch: list[int]) -> None:
        """Remake what no process has yet of a batch. The record is "VERSION:LAST ID" until the last one is done."""
        nonlocal done
        for versions in stored.values_list("derived_versions", flat=True):
            begun, _, last = versions.get(sort.name, "").partition(":")
            due = batch if begun != version else [pk for pk in batch if last and pk > int(last)]
            if due:
                announce(ItemChange(ItemEvent.RECHECKED, benchmark.pk, remake(due)))
                stored.update(derived_versions=versions | {sort.name: f"{version}:{due[-1]}"})
        done += len(batch)
        progress(stage, done, len(ids))

    in_short_transactions(benchmark.pk, ids, advance, most=500)
    with lock_benchmark(benchmark.pk):
        for versions in stored.values_list("derived_versions", flat=True):
            stored.update(derived_versions=versions | {sort.name: version})


def _refresh_required_parts(benchmark: Benchmark, source: Source) -> None:
    """Work out again which parts each item must have. That takes its whole file, so it cannot be done in batches."""
    items, before = benchmark.items.present().filter(source_number=source.number).order_by("position"), {}

    def records() -> Iterator[StoredRecord]:
        columns = ("pk", "required_parts", "source_file", "source", "direction", "source_data")
        for pk, parts, file, record, direction, data in items.values_list(*columns).iterator():
            before[pk] = parts
            yield StoredRecord(file, record, direction, Content.from_json(data))

    found = list(required_parts(source.shape, records()))
    changed = [(pk, old, new) for (pk, old), new in zip(before.items(), found, strict=True) if old != new]

    def store(batch: list[tuple[int, str, str]]) -> None:
        for pk, old, new in batch:
            # A new version may have been imported meanwhile.
            Item.every.filter(pk=pk, required_parts=old).update(required_parts=new)

    in_short_transactions(benchmark.pk, changed, store, most=500)


def _check_items(ids: list[int]) -> list[int]:
    items = Item.every.filter(pk__in=ids).select_related("revision").defer("source", "source_data", "search_text")
    with _keeping_dismissals(Finding.objects.filter(item__in=ids), "item", all_checks()):
        refresh_findings(list(items))
    return ids


def _check_translations(ids: list[int]) -> list[int]:
    translations, findings = Translation.objects.filter(pk__in=ids), TranslationFinding.objects
    benchmarks = dict(translations.values_list("item", "item__benchmark"))
    with _keeping_dismissals(findings.filter(translation__in=ids), "translation", all_translation_checks()):
        for benchmark_id in set(benchmarks.values()):
            refresh_translation_findings(benchmark_id, translations)
    return list(benchmarks)


@contextmanager
def _keeping_dismissals(findings: QuerySet[Any], owner: str, checks: dict[str, Any]) -> Iterator[None]:
    """Keep dismissed the warnings that were, even if their wording changes. One that has come to block is shown."""
    dismissed = set(findings.filter(is_dismissed=True).values_list(owner, "code"))
    yield
    for code in {code for _, code in dismissed} & checks.keys():
        owners = {f"{owner}__in": [pk for pk, its_code in dismissed if its_code == code]}
        findings.filter(code=code, **owners).update(is_dismissed=not checks[code].blocks_validation)


def _summarise_answers(ids: list[int]) -> list[int]:
    # Prefetched, so that answers share their revisions and each is parsed once.
    related = ("enrolment__study", "unit__item", "unit__initial_revision", "revision", "translation")
    answers = Answer.every.filter(pk__in=ids, outcome=Answer.Outcome.ANSWERED).select_related("assignment")
    for answer in answers.prefetch_related(*(f"assignment__{name}" for name in related)):
        columns = summary_columns(answer, json.loads(answer.answer_summary))
        if any(getattr(answer, name) != value for name, value in columns.items()):
            Answer.every.filter(pk=answer.pk).update(**columns)
    return []


# For each sort: the stage that a job shows, the rows, their path to the benchmark, and what remakes a batch of them.
# That function returns the items whose seats may have to change.
_REBUILDS: dict[DerivedData, tuple[str, Any, str, Callable[[list[int]], list[int]]]] = {
    DerivedData.ITEM_FINDINGS: ("Checking items", Item, "benchmark", _check_items),
    DerivedData.TRANSLATION_FINDINGS: ("Checking translations", Translation, "item__benchmark", _check_translations),
    DerivedData.ANSWER_SUMMARIES: ("Summarising answers", Answer, "enrolment__study__benchmark", _summarise_answers),
}
