"""Turn runs and baselines into a leaderboard's entrants, as they were asked or by the items' present keys."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter

import numpy as np
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation.domain.hashing import number_for
from annotation.domain.item import Content, wording_of
from annotation.domain.outputs import Mark, offered
from annotation.domain.replies.run_variant import RunVariant
from annotation.domain.replies.scorers import MMAU, SCORERS, marks_of
from annotation.kinds.alterations import WITH_IMAGES
from annotation.kinds.answers import Response
from annotation.kinds.choosing import chose_key, is_the_key
from annotation.kinds.typed_answers import TYPED, TypedMark
from annotation.models import Benchmark, Revision, Run, Study, Translation
from annotation.services.db.batches import batches, lists_by
from annotation.services.db.columns import among, columns_of
from annotation.services.reporting.wording import listed
from annotation.services.runs.graders import Grader
from annotation.services.runs.human_choices import Chosen, chosen_in
from annotation.services.studies.seats.responses import responses_with
from annotation.stats.arrays import SMALL, Ints, places_in
from annotation.stats.entrants import Asked, Attempt, Attempts, Entrant
from annotation.stats.estimate import Estimate

PEOPLE = "People"
"""The name of the human baselines' row in JSON and in addresses. Its label is HUMANS."""
HUMANS = "Humans"
WHOLE = ("both", "all")
OptionIds = dict[int, Sequence[str]]
"""The ids of each revision's options, in its own order."""


def rekeyed(asked: Content, then: Content, now: Content) -> Content | None:
    """Return what was asked of the revision `then`, with its present key. None if more than the key has changed."""
    key = None if now.key_position is None or wording_of(then) != wording_of(now) else then.options[now.key_position].id
    return replace(asked, key=key, stray_key=None) if key in {option.id for option in asked.options} else None


def reworded_translations(benchmark_id: int) -> QuerySet[Translation]:
    same = {name: OuterRef(name) for name in ("item", "language", "covers")}
    replaced = Translation.objects.filter(item__benchmark=benchmark_id, is_present=False)
    return replaced.exclude(Exists(Translation.objects.filter(is_present=True, **same)))


def present_versions(benchmark: Benchmark) -> dict[int, set[int]]:
    """Map each item that has had another question, key or translation to its present versions, in all languages."""
    earlier = Revision.objects.filter(item__benchmark=benchmark, item__revision__number__gt=1)
    earlier = earlier.exclude(question_hash=F("item__revision__question_hash"))
    changed = among(
        {*earlier.values_list("item", flat=True), *reworded_translations(benchmark.pk).values_list("item", flat=True)}
    )
    covers = lists_by(Translation.objects.filter(item__in=changed, is_present=True).values_list("item", "covers"))
    questions = benchmark.items.filter(pk__in=changed).values_list("pk", "revision__question_hash")
    return {pk: {_version(question, each) for each in (None, *covers.get(pk, ()))} for pk, question in questions}


def present_marks(run: Run, grader: Grader) -> dict[int, Mark]:
    """Return a grader's marks by the present keys, without dropped and reworded items."""
    # A rule marks a re-keyed item anew; a judge's verdict on it is void.
    outputs = run.outputs.exclude(item=None)
    changed = outputs.exclude(revision__question_hash=F("item__revision__question_hash"))
    gone = Q(item__is_dropped=True) | Q(translation__in=reworded_translations(run.benchmark_id))
    if run.inputs in WITH_IMAGES:
        gone |= ~Q(revision__illustrations_hash=F("item__revision__illustrations_hash"))
    void = set((changed | outputs.filter(gone)).values_list("pk", flat=True))
    marks = {pk: mark for pk, mark in grader.marks.items() if pk not in void}
    kept = changed.exclude(gone).select_related("revision", "translation", "item__revision")
    for output in () if grader.is_judge else kept.iterator():
        assert output.revision is not None
        assert output.item is not None
        if asked := rekeyed(output.asked, output.revision.content, output.item.current.content):
            marks[output.pk] = marks_of(output.reply, output.choice, asked)[grader.name]
    return marks


def run_entrant(run: Run, grader: Grader, by_present_keys: bool = False, known: OptionIds | None = None) -> Entrant:
    """Make a run's entrant. Runs that are given one `known` read each item's options only once between them."""
    marks = present_marks(run, grader) if by_present_keys else grader.marks
    keyed_by = "item__revision" if by_present_keys else "revision"
    attempts = Attempts.of(list(_run_attempts(run, marks, keyed_by, option_ids(run, known))))
    scorer = f"Judged by {grader.name}" if grader.is_judge and grader.marks else SCORERS[grader.name]
    entrant = Entrant(run.name, run.label, attempts, model_of(run), run.variant, run.is_simulated, run.pk, scorer)
    return replace(entrant, skipped=_without_a_reply(run)) if grader.name == MMAU else entrant


def model_of(run: Run) -> str:
    """Return the name that a run shares with its model's other runs. Its `model` may be the name of one of those."""
    if not run.model or run.model == run.asked_with.get("model"):
        return run.model or run.name
    named = Run.objects.filter(benchmark=run.benchmark_id, name=run.model).values_list("model", flat=True)
    return named.first() or run.model


def by_official_script(run: Run, graders: Iterable[Grader]) -> Estimate | None:
    """Return the figure that MMAU's and MMAR's scripts print, if their rule is a grader and gives another here."""
    rule = next((grader for grader in graders if grader.name == MMAU), None)
    return run_entrant(run, rule).by_official_script if rule and _without_a_reply(run) else None


def _without_a_reply(run: Run) -> set[Asked]:
    """Return the items whose record has no reply field, which the official scripts skip. An empty reply is wrong."""
    return set(run.outputs.filter(item__isnull=False, reply=None, clip=None).values_list("item", "language"))


def baselines_of(benchmark: Benchmark) -> dict[tuple[str, str], Chosen]:
    """Return people's choices for each protocol, pooling the baselines that share one."""
    return baselines_among(study for study in benchmark.studies.order_by("pk") if study.kind.joins_leaderboard)


def baselines_among(studies: Iterable[Study]) -> dict[tuple[str, str], Chosen]:
    alike = lists_by(((study.settings["inputs"], study.settings["options"]), study) for study in studies)
    return {protocol: chosen_in(studies) for protocol, studies in alike.items()}


def people_entrants(baselines: Mapping[tuple[str, str], Chosen], by_present_keys: bool) -> Iterator[Entrant]:
    for protocol, chosen in baselines.items():
        with_images = protocol[0] in WITH_IMAGES
        attempts = present_attempts(chosen, with_images) if by_present_keys else attempts_in(chosen)
        if not by_present_keys:
            attempts.key[~chosen.is_first_form(with_images)] = -1
        if (is_scored := attempts.key >= 0).any():
            simulated = chosen.studies[0].benchmark.people.filter(is_simulated=True).values_list("pk", flat=True)
            kinds = np.isin(chosen.person[is_scored], list(simulated))
            note = " (simulated)" if kinds.all() else " (partly simulated)" if kinds.any() else ""
            scored, names = attempts.where(is_scored), [study.name for study in chosen.studies]
            scored.key[scored.options == 0] = -1
            entrant = Entrant(PEOPLE, HUMANS + note, scored, PEOPLE, RunVariant(*protocol), bool(kinds.any()))
            yield replace(entrant, studies=names, scorer=_markers_of(chosen))


def _markers_of(chosen: Chosen) -> str:
    """Say who marked the typed answers, if any have a mark."""
    judges = {
        facts["marked_by"] or "people"
        for facts in chosen.answer_summary.values
        if facts.get(TYPED) not in (None, TypedMark.WAITING, TypedMark.DROPPED)
    }
    return f"Typed answers marked by {listed(sorted(judges))}. " if judges else ""


def attempts_in(chosen: Chosen) -> Attempts:
    """Turn people's choices into attempts: one for each answer, whether or not its item had a key."""
    answer_summary, units = chosen.answer_summary, chosen.units
    shuffling = [study.pk for study in chosen.studies if study.settings["shuffle"] == "yes"]
    return Attempts(
        languages=units.language.values,
        item=chosen.item,
        language=units.language.codes[chosen.unit],
        group=units.group[chosen.unit],
        version=chosen.shown.numbers(lambda shown: _version(shown.question, shown.translation)),
        is_right=answer_summary.having(is_the_key),
        options=answer_summary.numbers(lambda facts: len(facts["offered"]), SMALL),
        # A typed answer has no position, but is scored once it has a mark.
        key=answer_summary.numbers(lambda facts: facts["key" if TYPED in facts else "key_at"], SMALL),
        choice=answer_summary.numbers(itemgetter("at"), SMALL),
        is_shuffled=np.isin(chosen.study, shuffling) & answer_summary.having(lambda facts: "is_pinned" not in facts),
    )


def whole_answers(chosen: Chosen, rows: Ints) -> Iterator[tuple[int, Response, Content]]:
    """Yield each row with its whole answer, and the content of the revision that was answered."""
    for batch in batches(rows.tolist()):
        answers, revisions = chosen.answer[batch].tolist(), chosen.revision[batch].tolist()
        responses, contents = responses_with(answers), contents_of(set(revisions))
        for row, answer, revision in zip(batch, answers, revisions, strict=True):
            yield row, responses[answer], contents[revision]


def contents_of(revisions: set[int]) -> dict[int, Content]:
    rows = Revision.objects.filter(pk__in=among(revisions)).values_list("pk", "data")
    return {pk: Content.from_json(data) for pk, data in rows.iterator()}


def _run_attempts(run: Run, marks: Mapping[int, Mark], keyed_by: str, own_orders: OptionIds) -> Iterator[Attempt]:
    outputs = run.outputs.exclude(item=None)
    keyed = (f"{keyed_by}__question_hash", f"{keyed_by}__key_position")
    columns = ("pk", "item", "language", "item__group_number", *keyed, "translation__covers")
    orders = {pk: order for pk, order in outputs.filter(order__isnull=False).values_list("pk", "order") if order}
    rows = list(outputs.order_by("pk").values_list(*columns, "revision", "choice"))
    moved = sum(_is_moved(orders[row[0]], own_orders[row[-2]]) for row in rows if row[0] in orders)
    # A shuffle leaves some items as they were: half of them, with two options.
    is_shuffled = 4 * moved > len(rows)
    for pk, item, language, group, question, key, translation, revision, choice in rows:
        if pk in marks:
            own = own_orders[revision]
            order, version = orders.get(pk, own), _version(question, translation)
            places = (_place(None if key is None else own[key], order), _place(choice, order))
            yield Attempt(item, language, group, version, marks[pk] == Mark.RIGHT, len(order), *places, is_shuffled)


def option_ids(run: Run, known: OptionIds | None = None) -> OptionIds:
    """Return the ids of the options of each revision that a run answered. Those that `known` lacks are added to it."""
    known = {} if known is None else known
    [answered] = columns_of(run.outputs.exclude(item=None), ("revision", int))
    rows = Revision.every.filter(pk__in=among(set(answered.tolist()) - known.keys())).values_list("pk", "data__options")
    known.update((pk, _interned(tuple(option["id"] for option in options))) for pk, options in rows.iterator())
    return known


@lru_cache(maxsize=1024)
def _interned(ids: tuple[str, ...]) -> tuple[str, ...]:
    return ids


def _is_moved(order: Sequence[str], own: Sequence[str]) -> bool:
    return [name for name in order if name] != [name for name in own if name in order]


def _place(option: str | None, order: Sequence[str]) -> int:
    if option and option.startswith("?"):
        return int(option[1:])
    return order.index(option) if option and option in order else -1


def _version(question: str, translation: str | None) -> int:
    return number_for(question + (translation or ""))


def present_attempts(chosen: Chosen, with_images: bool) -> Attempts:
    """Return people's attempts by the present keys. A dropped item has none, nor has one with other words or images."""
    attempts, benchmark = attempts_in(chosen), chosen.studies[0].benchmark
    items, is_dropped, revisions, questions = columns_of(
        benchmark.items.all(), ("pk", int), ("is_dropped", bool), ("revision", int), ("revision__question_hash", str)
    )
    item, reworded = places_in(items, attempts.item), reworded_translations(benchmark.pk).values_list("pk", flat=True)
    is_gone = is_dropped[item] | np.isin(chosen.translation, list(reworded))
    if with_images:
        images = dict(
            benchmark.items.exclude(revision__illustrations_hash="").values_list("pk", "revision__illustrations_hash")
        )
        is_gone |= chosen.shown.having(lambda shown: shown.illustrations != images.get(shown.item, ""))
    present = dict(zip(items.tolist(), questions.at(np.arange(len(items))), strict=True))
    has_changed = chosen.shown.having(lambda shown: shown.question != present[shown.item]) & ~is_gone
    attempts.key[is_gone | has_changed] = -1
    contents = contents_of(set(revisions[item[has_changed]].tolist()))
    for row, response, then in whole_answers(chosen, np.flatnonzero(has_changed)):
        if asked := rekeyed(offered(response.content, response.order), then, contents[revisions[item[row]]]):
            shown = chosen.shown.values[chosen.shown.codes[row]]
            attempts.version[row] = _version(present[shown.item], shown.translation)
            attempts.key[row] = response.order.index(asked.key or "")
            attempts.is_right[row] = bool(chose_key(response.data, asked))
    return attempts
