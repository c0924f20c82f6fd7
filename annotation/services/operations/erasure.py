"""Forget who an annotator is, and keep what they answered."""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from annotation.domain.errors import Refusal
from annotation.domain.names import mentions_any, parts_of, replace_lone_part, replace_name, short_parts_of, words_of
from annotation.domain.text import unused_name
from annotation.models import (
    Answer,
    BackgroundReply,
    Benchmark,
    Decision,
    Enrolment,
    Intervention,
    LogEntry,
    Participant,
    Person,
    Revision,
    Role,
    SentBack,
    Study,
    Translation,
    WritingTask,
)
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, found, require_role
from annotation.services.db.locks import lock_benchmark
from annotation.services.exports.bundles import clear_away_old
from annotation.services.jobs import request_jobs
from annotation.services.studies.quality.standing import platform_id_of


def erase_name(actor: Actor, benchmark: Benchmark, person_id: int) -> Person:
    """Erase an annotator's name and questionnaire replies. Rows name them by number, so only texts are searched."""
    require_role(actor, benchmark.pk, Role.OWNER)
    with lock_benchmark(benchmark.pk):
        person = found(benchmark.people.filter(pk=person_id), "There is no such person.")
        if person.role != Role.ANNOTATOR:
            raise Refusal(
                f"{person.name} is an {person.role}. Decisions are signed with their name, so it cannot be erased."
            )
        # First, since the log lets a reason be rewritten only after an erasure.
        log.record(actor, log.Action.ERASURE, benchmark, "Erased a name", person=person.pk)
        others = benchmark.people.exclude(pk=person.pk).values_list("name", flat=True)
        taken = {name.casefold() for name in others}
        stand_in = unused_name(f"erased {person.pk}", taken).capitalize()
        for word in (person.name, platform_id_of(person)):
            # A single letter is more likely to be an option's.
            if len(word) > 1:
                _replace_in_texts(benchmark, word, stand_in, [name for name in others if word in name])
        _replace_in_remarks(benchmark, person, list(others), stand_in)
        _withhold_study_names(actor, benchmark, person)
        Participant.objects.filter(person=person).delete()
        BackgroundReply.objects.filter(enrolment__person=person).delete()
        person.save_with(name=stand_in)
    clear_away_old(benchmark)
    request_jobs.forget_replies(benchmark.pk)
    return person


def erase_from_log(actor: Actor, benchmark: Benchmark) -> None:
    """Erase every annotator's name from the log before a benchmark is deleted, while the names are still known."""
    entries = LogEntry.objects.filter(benchmark_number=benchmark.pk).exclude(reason="")
    reasons = list(entries.values_list("reason", flat=True).distinct())
    written = "\n".join(reasons).lower()
    people = benchmark.people.select_related("participant")
    staff = [person.name for person in people.exclude(role=Role.ANNOTATOR)]
    stand_ins: dict[str, str] = {}
    for person in people.filter(role=Role.ANNOTATOR):
        for name in _spellings(person, staff):
            if all(word in written for word in words_of(name)):
                stand_ins[name] = "Erased name" if name in stand_ins else f"Erased {person.pk}"
    longest_first = sorted(stand_ins, key=len, reverse=True)

    @cache
    def erased(reason: str) -> str:
        for name in longest_first:
            reason = _replace_spelling(reason, name, stand_ins[name])
        return reason

    if any(erased(reason) != reason for reason in reasons):
        log.record(actor, log.Action.ERASURE, benchmark, "Erased its annotators' names")
        _rewrite(entries, "reason", erased)


def _replace_in_texts(benchmark: Benchmark, word: str, stand_in: str, longer_names: list[str]) -> None:
    """Replace a name as a whole word in its own case, so that erasing Bell leaves "a bell" and Bell Jones alone."""
    names = "|".join(map(re.escape, [*sorted(longer_names, key=len, reverse=True), word]))
    whole = re.compile(rf"(?<![0-9A-Za-zÀ-ɏ])(?:{names})(?![0-9A-Za-zÀ-ɏ])")
    erase = partial(whole.sub, lambda match: stand_in if match[0] == word else match[0])
    texts: list[tuple[QuerySet[Any], str]] = [
        *_remarks(benchmark),
        (LogEntry.objects.filter(benchmark_number=benchmark.pk, person=None), "reason"),
        (benchmark.releases.all(), "credit"),
        (Decision.objects.filter(item__benchmark=benchmark), "reason"),
        (Revision.objects.filter(item__benchmark=benchmark), "reason"),
        (Translation.objects.filter(item__benchmark=benchmark), "reason"),
        (WritingTask.objects.filter(clip__benchmark=benchmark), "note"),
        (answers := Answer.objects.filter(assignment__enrolment__study__benchmark=benchmark), "note"),
    ]
    for rows, column in texts:
        _rewrite(rows.filter(**{f"{column}__contains": word}), column, erase)
    _rewrite_datasheets(benchmark, erase)
    _rewrite(answers.filter(data__has_key="marks"), "data", lambda data: _with_notes(data, erase))
    _rewrite(SentBack.objects.filter(item__benchmark=benchmark), "notes", lambda notes: list(map(erase, notes)))
    # As JSON, a letter such as ë is an escape code on SQLite, and itself on PostgreSQL.
    has_word = Q(written__contains=json.dumps(word)[1:-1]) | Q(written__contains=word)
    # Reviewers' notes are sent to models, and a trial's job keeps what it sent.
    for rows, column in (
        (benchmark.model_calls.all(), "request"),
        (benchmark.jobs.filter(kind="model-task"), "result"),
    ):
        holding = rows.alias(written=Cast(column, TextField())).filter(has_word)
        _rewrite(holding, column, partial(_with_notes, change=erase, keys=("content", "text", "prompt", "sent")))


def _remarks(benchmark: Benchmark) -> list[tuple[QuerySet[Any], str]]:
    """Return the rows and columns of the texts that are likely to call someone by their first name."""
    return [
        (Enrolment.objects.filter(study__benchmark=benchmark), "exclusion_reason"),
        (Intervention.objects.filter(enrolment__study__benchmark=benchmark), "reason"),
        (LogEntry.objects.filter(benchmark_number=benchmark.pk, person__isnull=False), "reason"),
        (LogEntry.objects.filter(benchmark_number=benchmark.pk, action=log.Action.RELEASE), "reason"),
        (benchmark.releases.all(), "note"),
    ]


def _spellings(person: Person, others: list[str]) -> list[str]:
    """Return the ways to write a person's name, the whole name first, except those that could mean someone else."""
    whole = [person.name] * (len(words_of(person.name)) > 1)
    theirs = [set(words_of(name)) for name in others]
    names = [*whole, *parts_of(person.name), *short_parts_of(person.name), platform_id_of(person)]
    return [name for name in names if name and not any(set(words_of(name)) <= words for words in theirs)]


def _replace_in_remarks(benchmark: Benchmark, person: Person, others: list[str], stand_in: str) -> None:
    about_them: list[tuple[QuerySet[Any], str]] = [
        (person.enrolments.all(), "exclusion_reason"),
        (Intervention.objects.filter(enrolment__person=person), "reason"),
        (LogEntry.objects.filter(benchmark_number=benchmark.pk, person=person.pk), "reason"),
    ]
    for name in _spellings(person, others):
        for texts, replace in ((about_them, replace_name), (_remarks(benchmark), _replace_spelling)):
            for rows, column in texts:
                _rewrite(rows.exclude(**{column: ""}), column, partial(replace, name=name, stand_in=stand_in))
        # A credit or a datasheet names authors too, who may share a first or last name with the person.
        erase = partial(replace_lone_part, part=name, stand_in=stand_in)
        _rewrite(benchmark.releases.all(), "credit", erase)
        _rewrite_datasheets(benchmark, erase)


def _rewrite_datasheets(benchmark: Benchmark, change: Callable[[str], str]) -> None:
    _rewrite(benchmark.releases.all(), "datasheet", lambda texts: {name: change(text) for name, text in texts.items()})


def _replace_spelling(text: str, name: str, stand_in: str) -> str:
    """Replace a name in any case. One of two letters needs its capital, so that erasing An leaves "an answer" alone."""
    if short_parts_of(name) == [name]:
        return re.sub(rf"\b(?:{name.title()}|{name.upper()})\b", stand_in, text)
    return replace_name(text, name, stand_in)


def _withhold_study_names(actor: Actor, benchmark: Benchmark, person: Person) -> None:
    """Note in the log which studies are named for the person. Once the name is gone, nothing else could tell."""
    released = (study["name"] for figures in benchmark.releases.values_list("figures", flat=True) for study in figures)
    names = {*benchmark.studies.values_list("name", flat=True), *released}
    for name in sorted(mentions_any(names, [person.name, platform_id_of(person)])):
        # A release may outlive its study.
        study = Study(benchmark=benchmark, name=name)
        log.record(actor, log.Action.ERASURE, study, "Its name is kept out of published files")


def _rewrite(rows: QuerySet[Any], column: str, change: Callable[[Any], Any]) -> None:
    for pk, value in list(rows.values_list("pk", column)):
        if (changed := change(value)) != value:
            rows.filter(pk=pk).update(**{column: changed})


def _with_notes(value: Any, change: Callable[[str], str], keys: tuple[str, ...] = ("note",)) -> Any:
    """Change every text that stands under one of the keys, at any depth."""
    if isinstance(value, dict):
        return {
            key: change(each) if key in keys and isinstance(each, str) else _with_notes(each, change, keys)
            for key, each in value.items()
        }
    return [_with_notes(each, change, keys) for each in value] if isinstance(value, list) else value
