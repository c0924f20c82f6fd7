"""Download what must be translated, or translated again."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from annotation.domain.errors import Refusal
from annotation.domain.facets import translation_into
from annotation.domain.item import Content
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import tidy
from annotation.formats.worklists import KINDS, WorklistRow, write_worklist
from annotation.kinds.marked_errors import quoted_error
from annotation.models import Answer, Benchmark, Decision, Revision, Role, Translation, TranslationState
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.batches import batches
from annotation.services.translations.translation_browsing import (
    REJECTED,
    TranslationFilter,
    filter_translations,
    untranslated_items,
)
from annotation.services.translations.translation_uploads import target_language

STATES = {
    TranslationState.MISSING.value: "Missing",
    TranslationState.STALE.value: "Outdated",
    REJECTED: "Rejected",
    TranslationState.SENT_BACK.value: "Sent back",
    TranslationState.BLOCKED.value: "Blocked by a finding",
}
USUAL_STATES = tuple(state for state in STATES if state != TranslationState.BLOCKED)


@dataclass(frozen=True)
class Worklist:
    name: str
    data: bytes
    states: dict[str, int]


def worklist(
    actor: Actor,
    benchmark: Benchmark,
    language: str,
    states: Collection[str],
    kind: str,
    progress: Progress = no_progress,
) -> Worklist:
    require_role(actor, benchmark.pk, Role.OWNER)
    language = target_language(benchmark, language)
    if kind not in KINDS:
        raise Refusal(f"The file can be {' or '.join(KINDS)}, not {kind[:40]!r}.")
    if unknown := set(states) - STATES.keys():
        raise Refusal(f"There is no state {min(unknown)[:40]!r} to download. Choose from: {', '.join(STATES)}.")
    placed: list[tuple[int, WorklistRow]] = []
    for state in set(states):
        progress(f"Listing the translations in the state “{STATES[state]}”", 0, 0)
        wanted = TranslationFilter(language, state)
        if state == TranslationState.MISSING:
            for item in untranslated_items(actor, benchmark, wanted).select_related("revision").defer("source"):
                blank = [""] * len(item.current.content.translatable)
                placed.append((item.position, WorklistRow(item.source_id, state, "", item.current.content, blank)))
        else:
            rows = filter_translations(actor, benchmark, wanted).select_related("item__revision").defer("item__source")
            placed += (
                each for batch in batches(rows.prefetch_related("findings")) for each in rows_to_redo(batch, state)
            )
    listed = [each for _, each in sorted(placed, key=lambda pair: pair[0])]
    name = f"{benchmark.name}-to-translate-{language}.{kind}"
    return Worklist(name, write_worklist(listed, language, kind), dict(Counter(each.state for each in listed)))


def rows_to_redo(translations: Sequence[Translation], state: str) -> Iterator[tuple[int, WorklistRow]]:
    """Yield the item's position and the worklist's row for each of one batch of translations in this state."""
    notes = _notes(translations, state)
    sources = _older_sources(translations) if state == TranslationState.STALE else {}
    for translation in translations:
        item, content = translation.item, translation.item.current.content
        rows, note = translation.texts.rows(content), " ".join(notes[translation.pk])
        if state == TranslationState.STALE:
            rows, note = _still_true(translation, sources.get((item.pk, translation.source_hash)))
        yield item.position, WorklistRow(item.source_id, state, note, content, rows)


def _still_true(translation: Translation, then: Content | None) -> tuple[list[str], str]:
    """Return the translated rows whose source has not changed, and a note with what the others said."""
    now = [tidy(part.text) for part in translation.item.current.content.translatable]
    if then is None:
        return [""] * len(now), f"Before: {' | '.join([*translation.turns, *translation.options.values()])}"
    before = dict(zip((tidy(part.text) for part in then.translatable), translation.texts.rows(then), strict=True))
    gone = [f"“{source}” was “{text}”." for source, text in before.items() if source and source not in now]
    return [before.get(source, "") for source in now], " ".join(gone)


def _older_sources(translations: Sequence[Translation]) -> dict[tuple[int, str], Content]:
    revisions = Revision.objects.filter(
        item__in=[each.item_id for each in translations], text_hash__in={each.source_hash for each in translations}
    )
    return {(revision.item_id, revision.text_hash): revision.content for revision in revisions.order_by("number")}


def _notes(translations: Sequence[Translation], state: str) -> dict[int, list[str]]:
    """Say why each must be translated again: the adjudicator's reason, reviewers' marks and notes, or findings."""
    notes: dict[int, list[str]] = defaultdict(list)
    if state == TranslationState.BLOCKED:
        return notes | {t.pk: [f.message for f in t.findings.all() if f.source.blocks_validation] for t in translations}
    by_cover = {(each.item_id, each.covers): each.pk for each in translations}
    decisions = Decision.objects.filter(
        item__in=[each.item_id for each in translations],
        ruling=Decision.Ruling.SEND_BACK,
        **translation_into(translations[0].language).fields,
    )
    for item, covers, reason in decisions.order_by("pk").values_list("item", "covers", "reason"):
        if (item, covers) in by_cover:
            notes[by_cover[item, covers]] = [reason]
    counted = Answer.objects.filter(seat__isnull=False, assignment__translation__in=translations)
    answers = counted.filter(data__form__verdict="reject").order_by("pk")
    for translation, data, note in answers.values_list("assignment__translation", "data", "note"):
        marked = dict.fromkeys(f"{e['category']} ({e['severity']}): {quoted_error(e)}" for e in data["form"]["errors"])
        notes[translation] += [f"Marked: {'; '.join(marked)}.", *filter(None, [note])]
    return notes
