"""A methods paragraph, filled from what happened in a study."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from django.db.models import Exists, OuterRef, Q

from annotation.domain.fluency import NATIVE, own_code
from annotation.domain.item import Content
from annotation.domain.languages import language_name
from annotation.domain.text import counted
from annotation.models import Acceptance, Assignment, Decision, Dispute, Person, Revision
from annotation.services.db.batches import batches
from annotation.services.items.built_items import built_among, recipe_sentences
from annotation.services.items.generated_parts import credit_sentences
from annotation.services.paper import rounds, settings
from annotation.services.paper.safeguards import exclusions, safeguards
from annotation.services.reporting.naming import Naming
from annotation.services.reporting.reports import Report
from annotation.services.reporting.wording import listed, quoted, were
from annotation.services.studies.planning.idle_settings import settings_in_force
from annotation.services.studies.quality import questionnaires
from annotation.services.studies.seats.units import needs_no_answers
from annotation.services.studies.workflows import workflow_of
from annotation.stats.agreement import Agreement
from annotation.stats.ratings import Scale


def methods_paragraph(report: Report, agreements: Sequence[tuple[Scale, Agreement]], naming: Naming) -> str:
    if not report.answers:
        return "No answer has been counted in this study yet."
    return " ".join(
        [
            *_people(report, naming),
            *questionnaires.methods_sentences(report.questionnaire, "annotators"),
            *_items(report, naming),
            *_built_by_recipes(report),
            *_made_by_models(report),
            *rounds.sentences(report),
            *settings.answers_wanted(report.study),
            *_protocol(report),
            *safeguards(report),
            *exclusions(report, naming),
            *_left_out(report),
            *_accuracy(report),
            *_agreement(agreements),
            *_acceptance(report),
            *_adjudication(report),
        ]
    )


def agreement_sentence(scale: Scale, found: Agreement) -> str:
    subject = f"For the {scale.title if scale.title[:2].isupper() else scale.title[0].lower() + scale.title[1:]}"
    if found.observed.value is None:
        return f"{subject}, agreement is undefined, since no {scale.noun} had two ratings."
    observed = f"{subject}, observed agreement was {quoted(found.observed, is_share=True)}"
    names = [found.lead.name, *["alpha"] * (found.lead.name == "ac1")]
    figures = [f"{_in_prose(found.title_of(name))} was {quoted(found.estimates()[name])}" for name in names]
    return f"{listed([observed, *figures])}, over {counted(found.observed.n, scale.noun)} with two or more ratings."


def _in_prose(title: str) -> str:
    name, _, form = title.partition(", ")
    return "the Brennan-Prediger coefficient" if name == "Brennan-Prediger" else f"{name} ({form})" if form else name


def _people(report: Report, naming: Naming) -> Iterator[str]:
    study, people = report.study, [row.person for row in report.annotators if row.answers]
    simulated = sum(person.is_simulated for person in people)
    kinds = {"annotator": len(people) - simulated, "simulated annotator": simulated}
    who = listed([counted(number, noun) for noun, number in kinds.items() if number])
    subject = f"the {study.kind.title.lower()} of {naming.in_label(study.benchmark.name)}"
    yield f"In {subject}, run in Earmark, {who} gave {counted(report.answers, 'answer')}."
    if simulated:
        verb = "was" if report.simulated_answers == 1 else "were"
        yield f"Of these answers, {report.simulated_answers:,} {verb} simulated, not given by people."
    speakers = {code: [person for person, _ in theirs] for code, theirs in report.speakers.items()} or {
        code: [person for person in people if code in person.languages]
        for code in sorted({code for person in people for code in person.languages})
    }
    if speakers:
        lead = "The annotators reported these languages"
        if study.languages:
            lead = "The annotators for each language were"
            if all(own_code(each.languages, code) for code, theirs in speakers.items() for each in theirs):
                lead = "Annotators worked only in their own languages"
        yield f"{lead}: {'; '.join(_speakers(code, theirs) for code, theirs in speakers.items())}."


def _speakers(code: str, people: Sequence[Person]) -> str:
    levels = [person.languages.get(own_code(person.languages, code)) for person in people]
    years = sorted(level for level in levels if isinstance(level, int))
    span = f"{years[0]} to " * (years[0] != years[-1]) + counted(years[-1], "year") if years else ""
    groups = {
        "native": levels.count(NATIVE),
        f"with {span} of fluency": len(years),
        "of unstated fluency": levels.count(None),
    }
    return f"{language_name(code)} ({', '.join(f'{number:,} {words}' for words, number in groups.items() if number)})"


def _items(report: Report, naming: Naming) -> Iterator[str]:
    study, ratings = report.study, report.ratings
    units = study.units.filter(is_superseded=False)
    source = naming.in_label(study.limited_to) or "the benchmark"
    if own := list(report.own.sample_sentences(naming)):
        yield from own
    elif study.sample_size:
        strata = f", stratified by {naming.in_label(study.stratified_by)}" * bool(study.stratified_by)
        size = counted(study.enlarged_from or study.sample_size, "item")
        yield f"A random sample of {size} was drawn from {source}{strata} (seed {study.seed})."
        if study.enlarged_from:
            yield f"After the study had begun, the sample was enlarged to {counted(study.sample_size, 'item')}."
    else:
        items = units.values("item").distinct().count()
        chosen = f", limited to {source}," * bool(study.limited_to)
        yield f"The study{chosen} used {counted(items, 'item')} without sampling, in random order (seed {study.seed})."
    if study.unsuited:
        yield f"Before the study, {were(study.unsuited, 'item')} left out because the protocol could not be applied."
    asked = ratings.languages
    noun = study.unit_noun
    by_unit = rounds.answers_by_unit(report)
    given = Counter(by_unit.get(unit, 0) for unit in units.values_list("pk", flat=True))
    complete = sum(number for answers, number in given.items() if answers >= study.answers_wanted)
    wanted = counted(study.answers_wanted, "answer") + " from different people" * (study.answers_wanted > 1)
    yield f"The {'language was' if len(asked) == 1 else 'languages were'} {listed(list(map(language_name, asked)))}."
    if silent := sorted(set(asked) - ratings.languages_of(ratings.answers.unit).rows().keys()):
        yield f"No answer was counted in {listed(list(map(language_name, silent)))}."
    if complete == given.total():
        yield f"Each {noun} received {wanted}."
    else:
        yield (
            f"Each {noun} was to receive {wanted}. Of {counted(given.total(), noun)}, {complete:,} received that many, "
            f"{given.total() - complete - given[0]:,} received fewer and {given[0]:,} received none."
        )
    # An item that was dropped once it had all its answers was asked like any other.
    unaskable = units.filter(~needs_no_answers(study), is_askable=False)
    if (void := workflow_of(study.kind).void_units()) and (withdrawn := unaskable.filter(void).count()):
        yield f"Of them, {withdrawn:,} had a typed answer that was later changed or excluded, and are in no figure."
        unaskable = unaskable.exclude(void)
    barred = [by_unit.get(unit, 0) for unit in unaskable.values_list("pk", flat=True)]
    if unasked := barred.count(0):
        yield f"Of them, {unasked:,} could not be asked (flawed, outdated or dropped)."
    if cut_short := sum(0 < answers < study.answers_wanted for answers in barred):
        yield f"Of those with fewer answers, {cut_short:,} could not be asked again (flawed, outdated or dropped)."


def _built_by_recipes(report: Report) -> list[str]:
    study = report.study
    if not built_among(study.benchmark.items.all()).exists():
        return []
    return recipe_sentences(study.benchmark_id, set(study.units.values_list("item", flat=True)))


def _made_by_models(report: Report) -> Iterator[str]:
    """Credit the models that made what people answered on. A draft that was later done again counts as well."""
    answered = report.study.seats.filter(answer__isnull=False)

    def contents_of(items: Collection[int]) -> Iterator[tuple[int, Content]]:
        shown = answered.values_list("unit__item", "assignment__revision").distinct()
        for batch in batches(revision for item, revision in shown if item in items):
            yield from ((each.item_id, each.content) for each in Revision.objects.filter(pk__in=batch))

    translations = answered.exclude(assignment__translation=None).values_list("assignment__translation", flat=True)
    if credits := credit_sentences(report.study.benchmark_id, contents_of, translations):
        yield "Models made some of what the annotators worked on."
        yield from credits


def _protocol(report: Report) -> Iterator[str]:
    study, departures = report.study, []
    yield report.own.procedure()
    if report.option_order:
        yield report.option_order.in_words()
    for setting in settings_in_force(study):
        value = study.settings[setting.name]
        if (sentence := setting.sentence_for(value)) is not None:
            yield from filter(None, [sentence])
        elif value != setting.default:
            departures.append(f"{setting.label}: {setting.title_of(value)}".lower())
    if departures:
        yield f"The protocol departed from the default ({'; '.join(departures)})."
    yield from settings.routes(study)
    yield from settings.instructions(study)
    yield f"The median time per answer was {np.median(report.ratings.answers.seconds):.1f} s."


def _left_out(report: Report) -> Iterator[str]:
    rows = report.annotators
    unheard = ("report that a clip could not be heard", "reports that a clip could not be heard")
    uncounted = {
        ("skip", ""): sum(row.skipped for row in rows),
        unheard: sum(row.unheard for row in rows),
        ("extra answer", ""): report.surplus,
    }
    if parts := [counted(number, *nouns) for nouns, number in uncounted.items() if number]:
        yield f"The figures leave out {listed(parts)}."
    if flagged := len(report.flagged):
        warned = counted(flagged, "annotator")
        yield f"The figures include {warned} whose answers were very fast, nearly constant or close to random."


def _accuracy(report: Report) -> Iterator[str]:
    yield from report.own.finding_sentences()
    accuracy = report.figures.accuracy
    if accuracy and accuracy.value is not None:
        yield f"{report.study.kind.accuracy_title} was {quoted(accuracy, is_share=True)}, with n = {accuracy.n:,}."
        yield from rounds.present_accuracy(report)


def _agreement(agreements: Sequence[tuple[Scale, Agreement]]) -> Iterator[str]:
    measured = [(scale, found) for scale, found in agreements if found.observed.n]
    yield from (agreement_sentence(scale, found) for scale, found in measured or agreements[:1])
    if any(found.caution for _, found in measured):
        yield "Some categories were rare, so these intervals may be too narrow."


def _adjudication(report: Report) -> Iterator[str]:
    disputes = list(
        Dispute.objects.filter(unit__study=report.study).values_list("decision__ruling", "item__is_dropped")
    )
    if not disputes:
        yield "Nothing was disputed."
        return
    rulings = Counter(ruling for ruling, _ in disputes if ruling)
    moot = sum(is_dropped for ruling, is_dropped in disputes if not ruling)
    unsettled = len(disputes) - rulings.total() - moot
    outcomes = ", ".join(
        f"{label.lower()}: {rulings[ruling]:,}" for ruling, label in Decision.Ruling.choices if rulings[ruling]
    )
    settled = [f"{rulings.total():,} {'was' if rulings.total() == 1 else 'were'} settled ({outcomes})"] * bool(rulings)
    still_open = [f"{unsettled:,} {'is' if unsettled == 1 else 'are'} still open"] * bool(unsettled)
    about = "concerns an item that was" if moot == 1 else "concern items that were"
    gone = [f"{moot:,} {about} dropped or removed"] * bool(moot)
    yield f"The answers led to {counted(len(disputes), 'dispute')}, of which {listed(settled + gone + still_open)}."
    if rulings:
        yield "Agreement was computed on the answers as given, without these decisions."


def _acceptance(report: Report) -> Iterator[str]:
    """Yield the sentences on acceptance, if answers did accept something: some studies only measure."""
    study = report.study
    if study.answers_wanted > 1 and Acceptance.objects.filter(unit__study=study).exists():
        yield f"Acceptance without adjudication required {study.kind.acceptance_needs}."
    # So put, it starts from the few edits and not from the study's many seats.
    edits = Assignment.objects.filter(Q(applied__gt=0) | Q(applied_translation__gt=0))
    if applied := edits.filter(Exists(study.seats.filter(assignment=OuterRef("pk"), answer__isnull=False))).count():
        yield f"Edits by an item's only reviewer were applied without adjudication ({counted(applied, 'edit')})."
