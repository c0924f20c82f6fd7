"""Take in a file of translations, from a command or an upload. A fault anywhere in it refuses all of it."""

import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from annotation.domain.errors import BadFile, Refusal, Unconfirmed
from annotation.domain.languages import clean_language
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import counted, require_confirmed, require_storable
from annotation.files.archives import is_zip
from annotation.files.text import clean_encoding
from annotation.files.workbooks import is_workbook
from annotation.formats.reading import ReadChoices
from annotation.formats.translation_files import Delivery, Recipient, read_translations
from annotation.models import Benchmark, Job, Role, Translation, TranslationState
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, author_of, require_role
from annotation.services.db.batches import batches
from annotation.services.drafts.discarding import delete_in_batches
from annotation.services.drafts.drafts import Watch, drafting
from annotation.services.items.browsing import languages_of
from annotation.services.items.sources import shape_of, source_named, sources_of
from annotation.services.jobs import jobs, uploads
from annotation.services.jobs.jobs import MAX_LISTED, Pause
from annotation.services.storage import intake
from annotation.services.studies.planning.seat_backfill import follow_later, follow_now
from annotation.services.studies.seats.units import sync_units
from annotation.services.translations import translation_counts
from annotation.services.translations.source_ids import with_item_ids
from annotation.services.translations.translation_findings import glossary_of, recheck_recurring
from annotation.services.translations.translation_plans import Fate, TranslationPermissions, TranslationPlan, plan_for
from annotation.services.translations.translation_staging import stage_for_items, switch_translations

Summary = dict[str, Any]
PREVIEW = "translations"
_MAX_ATTEMPTS = 10
LISTED = (Fate.KEPT_EDIT, Fate.KEPT_ACCEPTED, Fate.OUTDATED, Fate.UNMATCHED)


@dataclass(frozen=True)
class UploadChoices:
    language: str = ""
    """The file's language. It may be empty where the file names its languages."""
    source: str = ""
    """The name of the source that the file translates, if it has that source's own ids and layout."""
    dry_run: bool = False
    overwrite_edits: bool = False
    replace_accepted: bool = False
    as_current: bool = False
    encoding: str = ""
    sheet: str = ""
    zip_encoding: str = ""
    confirm: str = ""
    """The benchmark's name, which a file needs if it would replace most of a language's accepted translations."""

    def cleaned(self, benchmark: Benchmark) -> "UploadChoices":
        require_storable(self.sheet, "The sheet", "sheet")
        language = self.language and target_language(benchmark, self.language)
        return replace(self, language=language, encoding=clean_encoding(self.encoding))


def target_language(benchmark: Benchmark, code: str) -> str:
    language = clean_language(code)
    if languages_of(benchmark) == [language]:
        raise Refusal(
            f"{benchmark.name} is written in {language}. Name the language of the translations.", field="language"
        )
    return language


def import_translations(
    actor: Actor,
    benchmark: Benchmark,
    path: Path,
    choices: UploadChoices,
    progress: Progress = no_progress,
) -> Summary:
    require_role(actor, benchmark.pk, Role.OWNER)
    choices = choices.cleaned(benchmark)
    delivery = _read(benchmark, path, choices, progress)
    leave = TranslationPermissions(choices.overwrite_edits, choices.as_current, choices.replace_accepted)
    progress("Checking the translations", 0, 0)
    warning = _warning_of_loss(benchmark, delivery, leave)
    if choices.dry_run:
        plan = plan_for(benchmark, delivery, leave)
        summary = _summary(benchmark, delivery, plan)
        findings = translation_counts.after_upload(benchmark, summary["languages"], plan.news)
        return summary | {"findings": findings} | ({"warning": warning} if warning else {})
    require_confirmed(warning, benchmark.name, choices.confirm)
    whole, languages = TranslationPlan(), list(dict.fromkeys(each.language for each in delivery.supplied))
    for done, language in enumerate(languages):
        progress(f"Saving {language}", done, len(languages))
        # A language at a time, because annotators wait for each switch.
        own = replace(delivery, supplied=[each for each in delivery.supplied if each.language == language])
        plan = _save(actor, benchmark, language, own, leave)
        recheck_recurring(benchmark, [language])
        whole.fates += plan.fates
        whole.unsure += plan.unsure
    summary = _summary(benchmark, delivery, whole)
    return summary | {"findings": translation_counts.items_with_findings(benchmark, summary["languages"])}


def _save(
    actor: Actor, benchmark: Benchmark, language: str, delivery: Delivery, leave: TranslationPermissions
) -> TranslationPlan:
    """Save one language's translations. Items that change meanwhile are staged again, to limit the delay."""
    reason = f"Uploaded in {delivery.name}"
    staged: dict[int, tuple[object, ...]] = {}
    with drafting(f"the {language} translations of {benchmark.name}", benchmark) as draft:
        for _ in range(_MAX_ATTEMPTS):
            watch = Watch(benchmark, language)
            plan = plan_for(benchmark, delivery, leave)
            terms = hash(tuple(glossary_of(benchmark.pk, language)))
            wanted = {
                new.item.pk: (new.texts, new.file_key, new.number, new.item.revision_id, terms)
                for new in plan.news[language]
            }
            for batch in batches(pk for pk in staged if staged[pk] != wanted.get(pk)):
                delete_in_batches(draft.holder.pk, draft.stand_ins.filter(replaces__in=batch), most=len(batch))
            news = [new for new in plan.news[language] if staged.get(new.item.pk) != wanted[new.item.pk]]
            stage_for_items(actor, draft, benchmark, language, news, reason)
            staged = dict(wanted)
            with draft.short_transaction(benchmark):
                if watch.has_missed_a_switch() or watch.changed() & staged.keys():
                    continue
                switch_translations(actor, draft, benchmark, reason)
                for batch in batches(staged):
                    sync_units(batch)
                follow_later(benchmark.pk)
                watch.note_switch()
                if staged:
                    what = f"{counted(len(staged), 'translation')} into {language}"
                    log.record(actor, log.Action.EDIT, benchmark, what, reason=reason)
            follow_now(benchmark.pk, staged)
            return plan
    raise Refusal(
        f"People kept changing the {language} translations, so none was saved. Pause their study and try again."
    )


def start_upload(actor: Actor, benchmark: Benchmark, file: UploadedFile[bytes], choices: UploadChoices) -> Job:
    require_role(actor, benchmark.pk, Role.OWNER)
    arguments = asdict(choices.cleaned(benchmark))
    return uploads.enqueue_with(actor, Job.Kind.TRANSLATIONS, benchmark.pk, {"data": file}, choices=arguments)


def run_upload_job(job: Job, progress: Progress) -> Summary:
    """Import an uploaded file of translations, or pause with a preview. A second run finds what was saved unchanged."""
    assert job.benchmark is not None
    choices = UploadChoices(**job.arguments["choices"])
    with uploads.fetched(job) as files:
        run = partial(import_translations, author_of(job), job.benchmark, files["data"], progress=progress)
        try:
            summary = run(choices)
        except Unconfirmed:
            summary = run(choices := replace(choices, dry_run=True))
    if choices.dry_run:
        raise Pause(step=PREVIEW, **summary)
    return summary


def go_on(actor: Actor, job: Job, *, overwrite_edits: bool, replace_accepted: bool, typed_name: str = "") -> None:
    """Apply an upload that was previewed. A second click finds it gone on, and does nothing."""
    assert job.benchmark is not None
    require_role(actor, job.benchmark.pk, Role.OWNER)
    choices = UploadChoices(**job.arguments["choices"])
    if warning := job.result.get("warning", ""):
        require_confirmed(warning, job.benchmark.name, typed_name)
        choices = replace(choices, confirm=job.benchmark.name)
    choices = replace(choices, replace_accepted=choices.replace_accepted or replace_accepted)
    jobs.resume(
        job, choices=asdict(replace(choices, dry_run=False, overwrite_edits=choices.overwrite_edits or overwrite_edits))
    )


def _read(benchmark: Benchmark, path: Path, choices: UploadChoices, progress: Progress) -> Delivery:
    progress("Reading the file", 0, 0)
    source = source_named(benchmark, choices.source) if choices.source else None
    shape = source.shape if source else shape_of(sources_of(benchmark))
    recipient = Recipient(shape.format, (source or benchmark).language)
    reading = ReadChoices(encoding=choices.encoding, sheet=choices.sheet)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="earmark-")))
        is_packed = is_zip(path) and not is_workbook(path)
        opened = stack.enter_context(intake.as_folder(path, progress, choices.zip_encoding)) if is_packed else path
        delivery = read_translations(opened, path.name, scratch, recipient, choices.language, reading)
    return with_item_ids(benchmark, delivery, [source] if source else sources_of(benchmark))


def _summary(benchmark: Benchmark, delivery: Delivery, plan: TranslationPlan) -> Summary:
    counts = Counter(fate for fate, _, _ in plan.fates)
    if plan.fates and counts[Fate.UNMATCHED] == len(plan.fates):
        own = benchmark.items.present().order_by("position").values_list("source_id", flat=True).first()
        cause = (
            f"none of its ids matches an item. Its first id is {delivery.supplied[0].id[:80]!r}, "
            f"and the first id of {benchmark.name} is {own!r}."
        )
        raise BadFile(delivery.name, f"{cause} Is it for this benchmark?")
    notes = list(delivery.notes)
    if plan.unsure:
        notes.append(
            f"The source of {counted(plan.unsure, 'translation')} has changed since it was first imported, and the "
            "file does not say which text it translates. These rows count as translations of the current text."
        )
    listed = {
        fate.value: [
            {"id": supplied.id[:500], "language": supplied.language, "item": item and item.pk}
            for its, supplied, item in plan.fates
            if its == fate
        ]
        for fate in LISTED
    }
    return {
        "translations": len(plan.fates) - counts[Fate.UNMATCHED] - counts[Fate.EMPTY],
        "languages": sorted({supplied.language for _, supplied, _ in plan.fates}),
        **{fate.value: counts[fate] for fate in Fate},
        "listed": {fate: rows[:MAX_LISTED] for fate, rows in listed.items()},
        "notes": notes,
    }


def _warning_of_loss(benchmark: Benchmark, delivery: Delivery, leave: TranslationPermissions) -> str:
    """Name each language in which accepted translations would be replaced for more than half of its items."""
    # A file that is given under the wrong language does that.
    warnings = []
    for language in dict.fromkeys(each.language for each in delivery.supplied):
        present = Translation.objects.present().filter(item__benchmark=benchmark, language=language)
        present = present.filter(item__is_removed=False)
        accepted = {each.item_id: each.texts for each in present.with_state().filter(state=TranslationState.ACCEPTED)}
        if 2 * len(accepted) <= (total := present.count()):
            continue
        own = replace(delivery, supplied=[each for each in delivery.supplied if each.language == language])
        news = plan_for(benchmark, own, leave).news[language]
        lost = sum(accepted.get(new.item.pk, new.texts) != new.texts for new in news)
        if lost > 1 and 2 * lost > total:
            warnings.append(
                f"{delivery.name} would replace {counted(lost, 'accepted translation')} into {language}, "
                f"of {total:,} in all. They would need a new review."
            )
    return " ".join(warnings)
