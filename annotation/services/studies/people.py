from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.domain.errors import Refusal
from annotation.domain.fluency import Fluency
from annotation.domain.text import clean_name
from annotation.models import Benchmark, Enrolment, Person, Role, Study
from annotation.services.accounts import credentials, log, revoking
from annotation.services.accounts.access import Actor, found, require_role
from annotation.services.db.locks import lock_benchmark, lock_study
from annotation.services.studies.seats import seating
from annotation.services.studies.seats.counting import counts_by_enrolment
from annotation.services.studies.seats.units import rewind


class Revocation(NamedTuple):
    person: Person
    ended: list[revoking.Ended]
    new_links: list[tuple[Person, str]]
    """A new link for the actor, if the revoked person had made the actor's own link."""


def invite(
    actor: Actor,
    benchmark: Benchmark,
    names: Sequence[str],
    role: Role,
    study: Study | None = None,
    languages: Mapping[str, Fluency] | None = None,
) -> list[tuple[Person, str]]:
    """Give each name a new personal link. A name that is already there is the same person, and gains the languages."""
    require_role(actor, benchmark.pk, Role.OWNER)
    cleaned = {name.casefold(): name for name in (clean_name(name, "person") for name in names)}
    if not cleaned:
        raise Refusal("Give at least one name.", field="name")
    invited = []
    with lock_study(study) if study else lock_benchmark(benchmark.pk):
        # Whatever the case: a second record would let one person answer twice.
        known = {person.name.casefold(): person for person in benchmark.people.all()}
        for folded, name in cleaned.items():
            person = known.get(folded) or Person.objects.create(benchmark=benchmark, name=name, role=role)
            if person.role != role:
                raise Refusal(
                    f"{person.name} is already an {person.role} of this benchmark. Whoever can see keys cannot "
                    "answer blind, so a person has one role. If this is someone else, use another name.",
                    field="name",
                )
            if languages:
                stated = {code: level or person.languages.get(code) for code, level in languages.items()}
                _set_languages(person, person.languages | stated)
            if study and role == Role.ANNOTATOR:
                Enrolment.objects.get_or_create(study=study, person=person)
            if role != Role.ANNOTATOR:
                log.record_account_change(actor, f"Invited {person.name} as an {role}", benchmark)
            invited.append((person, credentials.issue_personal(person, actor)))
    return invited


def set_languages(actor: Actor, benchmark: Benchmark, person_id: int, languages: Mapping[str, Fluency]) -> Person:
    require_role(actor, benchmark.pk, Role.OWNER)
    with lock_benchmark(benchmark.pk):
        person = _person(benchmark, person_id)
        _set_languages(person, languages)
    return person


def lack_of_language(study: Study, person: Person) -> str:
    """Return a warning if the annotator has none of the study's languages, and otherwise an empty text."""
    if not study.languages or person.role != Role.ANNOTATOR or study.languages_open_to(person):
        return ""
    return f"{person.name} gets nothing in {study.name} until given one of its languages: {', '.join(study.languages)}."


def _set_languages(person: Person, languages: Mapping[str, Fluency]) -> None:
    person.languages = dict(languages)
    person.save(update_fields=["languages"])
    for enrolment in person.enrolments.select_related("study"):
        if enrolment.study.languages:
            seating.give_back_all(enrolment, keeping=enrolment.study.languages_open_to(person) if languages else ())
    rewind(person.enrolments.all())


def _person(benchmark: Benchmark, person_id: int) -> Person:
    return found(benchmark.people.filter(pk=person_id), "There is no such person.")


def people_of(actor: Actor, benchmark: Benchmark) -> list[Person]:
    """Return the benchmark's people, each with `has_link` and `answer_count`."""
    require_role(actor, benchmark.pk, Role.OWNER)
    counts = counts_by_enrolment(list(benchmark.studies.all()))
    linked = benchmark.people.annotate(has_link=Exists(credentials.live().filter(person=OuterRef("pk"))))
    people: list[Any] = list(linked.prefetch_related("enrolments__study", "participant").order_by("-role", "name"))
    for person in people:
        person.answer_count = sum(counts[enrolment.pk] for enrolment in person.enrolments.all())
    return people


def revoke_links(actor: Actor, benchmark: Benchmark, person_id: int) -> Revocation:
    """End the person's links, and the links and tokens that they made. Their answers stay."""
    require_role(actor, benchmark.pk, Role.OWNER)
    with lock_benchmark(benchmark.pk):
        person = _person(benchmark, person_id)
        _end_own_links(actor, person, "Revoked their links")
        ended = revoking.end_what_was_made_by(actor, person)
        me = actor.person_in(benchmark.pk)
        is_locked_out = me and me != person and any(each.person == me for each in ended)
        return Revocation(person, ended, [(me, credentials.issue_personal(me))] if me and is_locked_out else [])


def replace_link(actor: Actor, benchmark: Benchmark, person_id: int) -> tuple[Person, str]:
    """Give the person a new link in place of their others. They keep their access, so what they made stays."""
    require_role(actor, benchmark.pk, Role.OWNER)
    with lock_benchmark(benchmark.pk):
        person = _person(benchmark, person_id)
        # First, so that a link which an owner makes for themselves is made within the lifetime of the one they used.
        secret = credentials.issue_personal(person, actor)
        _end_own_links(actor, person, "Replaced their links", but=secret)
        return person, secret


def _end_own_links(actor: Actor, person: Person, what: str, but: str = "") -> None:
    """Revoke the person's links, and give the seats that they hold to others."""
    links = credentials.live().filter(person=person).exclude(digest=credentials.digest_of(but))
    if links.update(revoked_at=timezone.now()):
        log.record(actor, log.Action.ACCOUNT, person.benchmark, what, person=person.pk)
    for enrolment in person.enrolments.select_related("study"):
        seating.give_back_all(enrolment)


def enrolments_of(actor: Actor) -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(person__in=actor.people).select_related("study", "person").order_by("-study_id")
