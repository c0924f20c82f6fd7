"""Forget who an annotator is, and keep what they answered."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from django.db.models import QuerySet

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.names import parts_of, replace_name, words_of
from annotation.domain.text import unused_name
from annotation.models import (
    Answer,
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
    Translation,
)
from annotation.services import log
from annotation.services.access import Actor, require_role
from annotation.services.locks import writing
from annotation.services.quality.standing import platform_id_of


def erase_name(actor: Actor, benchmark: Benchmark, person_id: int) -> Person:
    """Every other row points to the person by number, so only what people typed has to be searched."""
    require_role(actor, benchmark.pk, Role.OWNER)
    with writing(benchmark.pk):
        person = benchmark.people.filter(pk=person_id).first()
        if person is None:
            raise NotFound("There is no such person.")
        if person.role != Role.ANNOTATOR:
            raise Refusal(f"{person.name} is an {person.role}, whose name signs decisions. It cannot be erased.")
        # First, since the log lets a reason be rewritten only after an erasure.
        log.record(actor, log.Action.ERASURE, benchmark, "Erased a name", person=person.pk)
        others = benchmark.people.exclude(pk=person.pk).values_list("name", flat=True)
        taken = {name.casefold() for name in others}
        stand_in = unused_name(f"erased {person.pk}", taken).capitalize()
        for word in (person.name, platform_id_of(person)):
            # A single letter is more likely to be an option's.
            if len(word) > 1:
                _replace_in_texts(benchmark, word, stand_in, [name for name in others if word in name])
        _replace_in_remarks(benchmark, _spellings(person, list(others)), stand_in)
        Participant.objects.filter(person=person).delete()
        person.name = stand_in
        person.save(update_fields=["name"])
    return person


def erase_from_log(actor: Actor, benchmark: Benchmark) -> None:
    """Every annotator's name, before the benchmark is deleted. Afterwards nobody could say whose name to erase."""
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
            reason = replace_name(reason, name, stand_ins[name])
        return reason

    if any(erased(reason) != reason for reason in reasons):
        log.record(actor, log.Action.ERASURE, benchmark, "Erased its annotators' names")
        _rewrite(entries, "reason", erased)


def _replace_in_texts(benchmark: Benchmark, word: str, stand_in: str, longer_names: list[str]) -> None:
    """As a whole word and in its own case, so that erasing Bell leaves "a bell" and Bell Jones alone."""
    names = "|".join(map(re.escape, [*sorted(longer_names, key=len, reverse=True), word]))
    whole = re.compile(rf"(?<![0-9A-Za-zÀ-ɏ])(?:{names})(?![0-9A-Za-zÀ-ɏ])")
    erase = partial(whole.sub, lambda found: stand_in if found[0] == word else found[0])
    texts: list[tuple[QuerySet[Any], str]] = [
        *_remarks(benchmark),
        (LogEntry.objects.filter(benchmark_number=benchmark.pk, person=None), "reason"),
        (Decision.objects.filter(item__benchmark=benchmark), "reason"),
        (Revision.objects.filter(item__benchmark=benchmark), "reason"),
        (Translation.objects.filter(item__benchmark=benchmark), "reason"),
        (answers := Answer.objects.filter(hold__enrolment__study__benchmark=benchmark), "note"),
    ]
    for rows, column in texts:
        _rewrite(rows.filter(**{f"{column}__contains": word}), column, erase)
    _rewrite(answers.filter(data__has_key="marks"), "data", lambda data: _with_notes(data, erase))
    _rewrite(SentBack.objects.filter(item__benchmark=benchmark), "notes", lambda notes: list(map(erase, notes)))


def _remarks(benchmark: Benchmark) -> list[tuple[QuerySet[Any], str]]:
    return [
        (Enrolment.objects.filter(study__benchmark=benchmark), "exclusion_reason"),
        (Intervention.objects.filter(enrolment__study__benchmark=benchmark), "reason"),
        (LogEntry.objects.filter(benchmark_number=benchmark.pk, person__isnull=False), "reason"),
    ]


def _spellings(person: Person, others: list[str]) -> list[str]:
    """The whole name first. Those that could mean somebody else stay."""
    whole = [person.name] * (len(words_of(person.name)) > 1)
    theirs = [set(words_of(name)) for name in others]
    names = [*whole, *parts_of(person.name), platform_id_of(person)]
    return [name for name in names if name and not any(set(words_of(name)) <= words for words in theirs)]


def _replace_in_remarks(benchmark: Benchmark, spellings: list[str], stand_in: str) -> None:
    """A paper quotes them, and can no longer put a pseudonym for a first name once the name is forgotten."""
    for name in spellings:
        for rows, column in _remarks(benchmark):
            _rewrite(rows.exclude(**{column: ""}), column, partial(replace_name, name=name, stand_in=stand_in))


def _rewrite(rows: QuerySet[Any], column: str, change: Callable[[Any], Any]) -> None:
    for pk, value in list(rows.values_list("pk", column)):
        if (changed := change(value)) != value:
            rows.filter(pk=pk).update(**{column: changed})


def _with_notes(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: change(each) if key == "note" else _with_notes(each, change) for key, each in value.items()}
    return [_with_notes(each, change) for each in value] if isinstance(value, list) else value
