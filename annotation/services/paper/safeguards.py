"""What the methods paragraph says of the checks on people, and of those who were stopped or excluded."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotation.domain.figures import percent
from annotation.domain.text import counted
from annotation.models import (
    Answer,
    Assignment,
    Consent,
    Enrolment,
    HeadphoneAttempt,
    Intervention,
    LogEntry,
    Purpose,
    Seat,
    Study,
    Unit,
)
from annotation.services.paper import settings
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.reports import Report
from annotation.services.reporting.wording import listed, were
from annotation.services.studies.quality.marking_again import KEY_CORRECTED, MARKED_AGAIN

Stop = Enrolment.Stop
_STOPPED = {
    Stop.DECLINED: "for declining consent",
    Stop.HEADPHONES: "for failing the headphone check",
    Stop.PRACTICE: "for not reaching the pass mark in the practice",
    Stop.GOLD: "for low accuracy on gold items",
}
# The stored reason for letting someone go on begins with their stop. Erasing a name may change its later words.
_WAIVED, _UNPAUSED = "Below ", "Paused "


def safeguards(report: Report) -> Iterator[str]:
    """Describe the checks from what people did, since a check may have been switched on or off midway."""
    study = report.study
    working = [row.quality.enrolment for row in report.annotators if row.answers]
    if crowd := sum(enrolment.is_from_crowd for enrolment in working):
        yield f"{_of(working, crowd)} joined through a crowdsourcing link."
    consents = Consent.objects.filter(enrolment__study=study, is_given=True)
    passes = HeadphoneAttempt.objects.filter(enrolment__study=study, finished_at__isnull=False, failure="")
    for rows, time, deed in (
        (consents, "created_at", "agreed to a consent text"),
        (passes, "finished_at", "passed a headphone check"),
    ):
        if people := len({each.pk for each in working}.intersection(rows.values_list("enrolment", flat=True))):
            yield f"{_of(working, people)} {deed}{_answers_before(study, rows, time)}."
    yield from _practice(study, working)
    yield from _gold(report)
    yield from settings.cap(study)
    yield from _stops(report)


def _of(working: list[Enrolment], number: int) -> str:
    return "Every annotator" if number == len(working) else f"Of the {len(working):,} annotators, {number:,}"


def _answers_before(study: Study, checks: QuerySet[Any], time: str) -> str:
    """Return a clause on the counted answers that people gave before their first of these checks, if there are any."""
    earlier = checks.filter(enrolment=OuterRef("answer__enrolment"), **{f"{time}__lte": OuterRef("answer__created_at")})
    theirs = study.seats.filter(state=Seat.State.ANSWERED, answer__enrolment__in=checks.values("enrolment"))
    answers = theirs.filter(~Exists(earlier)).count()
    return f", but {answers:,} of their answers came before that" * bool(answers)


def _practice(study: Study, working: list[Enrolment]) -> Iterator[str]:
    # By their units, which are few, since an answer's own columns do not say that it is practice.
    answers = Answer.objects.filter(assignment__unit__in=Unit.every.filter(study=study, purpose=Purpose.PRACTICE))
    # People are judged as they first answer their last practice item.
    repeats = Answer.objects.filter(assignment=OuterRef("assignment"), pk__lt=OuterRef("pk"))
    judged_at = dict(answers.filter(~Exists(repeats)).values_list("enrolment").annotate(Max("created_at")))
    practised = [each for each in working if each.pk in judged_at]
    if not practised:
        return
    turns = Assignment.every.filter(enrolment__study=study, answer__isnull=False, purpose=Purpose.PRACTICE)
    late = _answers_before(study, turns, "shown_at")
    sentence = f"{_of(working, len(practised))} {'first ' * (not late)}answered practice items with feedback{late}"
    history, waived = settings.history_of(study, "pass_mark"), _let_go_on(study, _WAIVED)
    marks = Counter(
        history.at(judged_at[each.pk])[0]
        for each in practised
        if history and each.is_qualified and each.pk not in waived
    )
    outcomes = {f"reached the pass mark of {mark}%": marks[mark] for mark in sorted(marks) if mark}
    outcomes["did not reach the pass mark but had it waived"] = sum(each.pk in waived for each in practised)
    outcomes = {words: people for words, people in outcomes.items() if people}
    if list(outcomes.values()) == [len(practised)] and not late:
        yield f"{sentence}, and {next(iter(outcomes))}."
        return
    yield f"{sentence}."
    if outcomes:
        outcomes["had no pass mark to reach"] = marks[0]
        yield f"Of them, {listed([f'{people:,} {words}' for words, people in outcomes.items() if people])}."


def _gold(report: Report) -> Iterator[str]:
    study = report.study
    scores = [row.quality.gold for row in report.annotators if row.answers and row.quality.gold.n]
    if asked := sum(score.n for score in scores):
        right = sum((score.value or 0) * score.n for score in scores)
        yield (
            f"Accuracy on hidden gold items, which are not part of the results, was {percent(right / asked)} "
            f"over {counted(asked, 'answer')}."
        )
        yield from settings.gold_rule(study)
    if known := study.known_items.count():
        taken = f", which took {report.set_aside:,} out of the sample" * bool(study.sample_size and report.set_aside)
        yield f"In addition, {were(known, 'item')} reserved for practice and gold{taken}."
        if gone := study.known_items.filter(Q(is_retired=True) | Q(item__is_dropped=True)).count():
            verb = "was" if gone == 1 else "were"
            yield f"Of them, {gone:,} {verb} later retired or dropped, and left out of people's scores."
    own = {"benchmark_number": study.benchmark_id, "study": study.name, "at__gte": study.created_at}
    entries = LogEntry.objects.filter(**own, what__startswith=MARKED_AGAIN)
    if known and (items := entries.values("item").distinct().count()):
        keys, their = ("key", "its") if items == 1 else ("keys", "their")
        yield f"The {keys} of {were(items, 'practice or gold item')} corrected, and {their} answers were marked again."


def _stops(report: Report) -> Iterator[str]:
    """Describe those who are or were stopped. An excluded person is told of among the exclusions alone."""
    rows = [row for row in report.annotators if not row.quality.enrolment.excluded_at]
    stopped = [row for row in rows if row.quality.enrolment.stop in _STOPPED]
    going_on = {row.quality.enrolment.pk for row in rows if row.quality.enrolment.stop not in _STOPPED}
    unpaused = going_on & _let_go_on(report.study, _UNPAUSED)
    if unpaused:
        yield (
            f"{were(len(unpaused), 'annotator')} paused for low accuracy on gold items and later allowed to continue. "
            "Their answers are included."
        )
    if cleared := len((going_on - unpaused) & _let_go_on(report.study, KEY_CORRECTED)):
        yield f"{were(cleared, 'person', 'people')} allowed to continue because a faulty item had stopped them."
    if stopped:
        stops = Counter(row.quality.enrolment.stop for row in stopped)
        causes = listed([f"{stops[stop]:,} {words}" for stop, words in _STOPPED.items() if stops[stop]])
        yield f"During the study, {were(len(stopped), 'person', 'people')} stopped: {causes}."
    if answers := [row.answers for row in stopped if row.answers]:
        given = counted(sum(answers), "answer")
        yield f"The figures include the {given} that {len(answers):,} of them gave before being stopped."


def _let_go_on(study: Study, reason_begins: str) -> set[int]:
    """Return the ids of the enrolments whose stop was lifted with such a reason."""
    lifts = Intervention.objects.filter(enrolment__study=study, action=Intervention.Action.RESUMED)
    return set(lifts.filter(reason__startswith=reason_begins).values_list("enrolment", flat=True))


def exclusions(report: Report, naming: Naming) -> Iterator[str]:
    excluded = report.excluded
    back = report.study.enrolments.filter(excluded_at=None, interventions__action=Intervention.Action.REINSTATED)
    reinstated = back.distinct().count()
    if excluded:
        # A reason may call anyone by a nickname, which no search would find.
        reasons = Counter(record["reason"].rstrip(".") for record in excluded if naming.with_names)
        quotes = [f"“{reason}”" + f": {people:,}" * (len(reasons) > 1) for reason, people in reasons.most_common()]
        why = f" ({'; '.join(quotes)})" * bool(quotes)
        answers = counted(sum(record["answers"] for record in excluded), "answer")
        yield f"A further {were(len(excluded), 'annotator')} excluded{why}, and no figure includes their {answers}."
    if reinstated:
        yield f"{were(reinstated, 'annotator')} excluded for a time and then reinstated."
    elif not excluded:
        yield "No annotator was excluded."
