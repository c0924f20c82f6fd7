"""What the methods paragraph says of the checks on people, and of those who were stopped or excluded."""

from collections import Counter
from collections.abc import Iterator

from annotation.domain.figures import percent
from annotation.domain.text import counted
from annotation.models import Consent, Enrolment, HeadphoneAttempt, Purpose, Safeguards
from annotation.services.paper.naming import Naming
from annotation.services.paper.wording import listed, were
from annotation.services.quality import gold
from annotation.services.quality.exclusion import exclusions_in
from annotation.services.reporting.reports import Report

_STOPPED = {
    Enrolment.Stop.DECLINED: "for declining consent",
    Enrolment.Stop.HEADPHONES: "for failing the headphone check",
    Enrolment.Stop.PRACTICE: "for missing the qualifying score",
    Enrolment.Stop.GOLD: "for low accuracy on gold items",
}


def safeguards(report: Report) -> Iterator[str]:
    """Counted from what people did, since a check may have been switched on or off midway."""
    study = report.study
    working = [row.quality.enrolment for row in report.annotators if row.answers]
    ids, people = {enrolment.pk for enrolment in working}, {enrolment.person_id for enrolment in working}
    rules = Safeguards.objects.filter(study=study).first() or Safeguards()

    def of_them(number: int) -> str:
        return "Every annotator" if number == len(working) else f"Of the {len(working):,} annotators, {number:,}"

    if crowd := sum(enrolment.is_from_crowd for enrolment in working):
        yield f"{of_them(crowd)} came through an open link for crowd platforms."
    consents = Consent.objects.filter(enrolment__study=study, is_given=True).values_list("enrolment", flat=True)
    if consented := len(ids & set(consents)):
        yield f"{of_them(consented)} agreed to a consent text."
    passes = HeadphoneAttempt.objects.filter(enrolment__study=study, finished_at__isnull=False, failure="")
    if passed := len(ids & set(passes.values_list("enrolment", flat=True))):
        yield f"{of_them(passed)} passed a headphone check."
    if practised := len(people & gold.accuracy_on(study, Purpose.PRACTICE).keys()):
        mark = f", with a qualifying score of {rules.pass_mark}%" * bool(rules.pass_mark)
        yield f"{of_them(practised)} first answered practice items with feedback{mark}."
    scores = [row.quality.gold for row in report.annotators if row.answers and row.quality.gold.n]
    if asked := sum(score.n for score in scores):
        right = sum((score.value or 0) * score.n for score in scores)
        yield (
            f"Hidden gold items, which count towards no result, were answered right in {percent(right / asked)} "
            f"of {counted(asked, 'answer')}."
        )
    if known := study.known_items.count():
        taken = f", which took {report.set_aside:,} out of the sample" * bool(study.sample_size and report.set_aside)
        yield f"Apart from the results, {were(known, 'item')} kept for practice and gold{taken}."
    if rules.cap:
        yield f"Each person's work was capped at {counted(rules.cap, 'item')}."
    stops = Counter(row.quality.enrolment.stop for row in report.annotators)
    if stopped := [f"{stops[stop]:,} {words}" for stop, words in _STOPPED.items() if stops[stop]]:
        total = sum(stops[stop] for stop in _STOPPED)
        yield f"Along the way, {were(total, 'person', 'people')} stopped: {listed(stopped)}."


def exclusions(report: Report, naming: Naming) -> Iterator[str]:
    excluded = exclusions_in(report.study)
    if not excluded:
        yield "No annotator was excluded."
        return
    # A reason may call anyone by a nickname, which no search would find.
    reasons = Counter(record["reason"].rstrip(".") for record in excluded if naming.with_names)
    why = "; ".join(f"“{reason}”" + f": {people:,}" * (len(reasons) > 1) for reason, people in reasons.most_common())
    answers = counted(sum(record["answers"] for record in excluded), "answer")
    why = f" ({why})" * bool(why)
    yield f"A further {were(len(excluded), 'annotator')} excluded{why}, and no figure includes their {answers}."
