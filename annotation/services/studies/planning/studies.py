"""Make a study, and change it while it runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from django.db import IntegrityError
from django.db.models import Min

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import clean_name, require_storable, tidy, unused_name
from annotation.kinds import kind_named
from annotation.kinds.base import Kind, Protocol
from annotation.models import Benchmark, Role, Seat, Study, Tag, Unit
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.locks import in_short_transactions, lock_study
from annotation.services.db.memory import building_much, larger_page_cache
from annotation.services.db.rows import WORTH_ANALYSING, analyse, insert_numbered
from annotation.services.drafts.drafts import Draft, drafting
from annotation.services.items.selecting import require_known
from annotation.services.studies import setting_history
from annotation.services.studies.planning import joining
from annotation.services.studies.planning.idle_settings import require_effects
from annotation.services.studies.planning.queues import choose
from annotation.services.studies.planning.recipe_protocols import recipe_protocol
from annotation.services.studies.planning.seat_backfill import backfill_seats
from annotation.services.studies.seats import seating
from annotation.services.studies.seats.units import rewind, sync_some
from annotation.services.studies.selection import UNIT_COLUMNS, Candidate, ChosenUnits, StudyScope
from annotation.services.studies.workflows import workflow_of
from annotation.stats.sampling import MAX_SEED

MAX_ANSWERS = 200
MAX_INSTRUCTIONS_LENGTH = 20_000
_MOST_UNITS_PER_TRANSACTION, _MOST_SEATS_PER_TRANSACTION = 5_000, 50_000


@dataclass(frozen=True)
class StudyPlan:
    name: str
    kind: str = "baseline"
    answers: int = 3
    scope: StudyScope = field(default_factory=StudyScope)
    seed: int = 1
    instructions: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    reopens_decisions: bool = False
    defaults: Mapping[str, str] | None = None
    """What a form showed in place of the kind's defaults. Without it, the recipes of the selected items decide."""


def draw_study(
    benchmark: Benchmark, plan: StudyPlan, *, is_preview: bool = False
) -> tuple[Kind, Protocol, ChosenUnits]:
    """Check a plan and choose its units, without storing anything."""
    kind = kind_named(plan.kind)
    _require_possible_answers(plan.answers)
    if not 0 <= plan.seed <= MAX_SEED:
        raise Refusal(f"The seed must be from 0 to {MAX_SEED}.", field="seed")
    require_known(benchmark, plan.scope.selection)
    defaults = recipe_protocol(benchmark, kind, plan.scope.selection) if plan.defaults is None else plan.defaults
    defaults = {**workflow_of(kind).default_settings(benchmark, plan.scope, plan.settings), **defaults}
    protocol = Protocol(kind.clean_settings({**defaults, **plan.settings}), plan.answers, plan.seed)
    if plan.scope.only_what_is_left and not workflow_of(kind).asks_items:
        raise Refusal(f"A {kind.title.lower()} accepts no items, so it cannot be limited to those that need review.")
    if plan.reopens_decisions and not (kind.is_blind and kind.asks_the_question):
        raise Refusal("Only a baseline leaves decisions alone. A reviewer's objection always reopens one.")
    chosen = workflow_of(kind).draw(benchmark, protocol, plan.scope)
    chosen = chosen or choose(benchmark, kind, protocol, plan.scope, is_preview=is_preview)
    require_effects(kind, protocol, plan.settings, ((each.revision, each.language) for each in chosen.queue))
    return kind, protocol, chosen


def clean_new_name(name: str) -> str:
    name = clean_name(name, "study", in_urls=True)
    if Study.objects.filter(name=name).exists():
        raise _name_taken(name)
    return name


@building_much()
def create_study(
    actor: Actor,
    benchmark: Benchmark,
    plan: StudyPlan,
    progress: Progress = no_progress,
    before_commit: Callable[[Study], None] = lambda study: None,
) -> Study:
    require_role(actor, benchmark.pk, Role.OWNER)
    name = clean_new_name(plan.name)
    progress("Choosing the items", 0, 0)
    kind, protocol, chosen = draw_study(benchmark, plan)
    queue = chosen.queue
    languages = sorted({candidate.language for candidate in queue})
    with drafting(f"the study {name}", benchmark) as draft:
        study = Study.objects.create(
            benchmark=draft.holder,
            name=draft.holder.name,
            kind_name=kind.name,
            answers_wanted=plan.answers,
            settings=protocol.settings,
            languages=languages
            if plan.scope.languages or len(languages) > 1 or any(c.is_translated for c in queue[:1])
            else [],
            seed=plan.seed,
            reopens_decisions=plan.reopens_decisions,
            sample_size=plan.scope.sample,
            stratified_by=plan.scope.stratify,
            selected_by=plan.scope.selection.to_json()
            | ({Study.ONLY_LEFT: True} if plan.scope.only_what_is_left else {}),
            unsuited=chosen.unsuited,
        )
        text = plan.instructions
        # The form sends the usual default text back, whatever settings were chosen beside it.
        if text is None or text.split() == kind.default_instructions.split():
            text = kind.instructions_for(protocol.settings)
        _set_instructions(actor, study, benchmark.pk, text)
        _store_units(study, benchmark, draft, chosen, progress)
        if len(queue) >= WORTH_ANALYSING:
            analyse(Unit, Seat)
        try:
            with draft.short_transaction(benchmark):
                study.save_with(name=name, benchmark=benchmark)
                chosen.store_with_study(study)
                before_commit(study)
        except IntegrityError as error:
            raise _name_taken(name) from error
    return study


def _store_units(study: Study, benchmark: Benchmark, draft: Draft, chosen: ChosenUnits, progress: Progress) -> None:
    """Store a draft study's units and seats. Edits and drops reach these as they reach any, so they stay right."""

    def store(places: list[int]) -> None:
        draft.keep_alive(benchmark)
        units = insert_numbered(Unit, UNIT_COLUMNS, [chosen.queue[n].as_unit(n + 1) for n in places], study=study)
        sync_some(study, units)
        chosen.store_with_units(units, first=places[0])

    most = min(_MOST_UNITS_PER_TRANSACTION, _MOST_SEATS_PER_TRANSACTION // study.answers_wanted)
    report = partial(progress, "Making the study")
    # The queue is shuffled, so each batch reads items and writes index entries all over the file.
    with larger_page_cache():
        in_short_transactions(benchmark.pk, range(len(chosen.queue)), store, most=most, report=report)


def _name_taken(name: str) -> Refusal:
    return Refusal(f"There is already a study named {name!r}. Choose another name.", field="name")


def change_study(
    actor: Actor,
    study: Study,
    *,
    state: str | None = None,
    answers: int | None = None,
    instructions: str | None = None,
    leaves_seats_due: bool = False,
) -> None:
    """Change a study. With `leaves_seats_due`, a job or the scheduler brings its seats in step afterwards."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    with lock_study(study):
        study.refresh_from_db()
        before, was_closed, had = _in_words(study), study.state == Study.State.CLOSED, study.answers_wanted
        if state is not None:
            _set_state(study, state)
        if answers is not None and answers != study.answers_wanted:
            _require_possible_answers(answers)
            study.save_with(answers_wanted=answers)
        if instructions is not None:
            _set_instructions(actor, study, study.benchmark_id, instructions)
        if study.answers_wanted != had or (was_closed and study.state != Study.State.CLOSED):
            study.save_with(changes_due=study.changes_due + 1)
        changes = [words for words in _in_words(study) if words not in before]
        if study.answers_wanted < had:
            # The seats are about to forget it, and the methods paragraph needs it.
            first = study.seats.aggregate(least=Min("out_of"))["least"] or had
            changes.append(setting_history.in_words("first_answers_wanted", first))
        if changes:
            log.record(actor, log.Action.EDIT, study, "; ".join(changes))
    if not leaves_seats_due:
        backfill_seats(Study.objects.filter(pk=study.pk))


def enlarge_sample(actor: Actor, study: Study, size: int, progress: Progress = no_progress) -> None:
    """Draw more items or pairs into a study's sample, and put them at the end of its queue."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    drawn = joining.more_of_the_sample(study, size)

    def add(items: list[list[Candidate]]) -> None:
        assert study.sample_size is not None
        had, study.sample_size = study.sample_size, study.sample_size + len(items)
        study.enlarged_from = study.enlarged_from or had
        unchanged = Study.objects.filter(pk=study.pk, sample_size=had)
        if not unchanged.update(sample_size=study.sample_size, enlarged_from=study.enlarged_from):
            raise Refusal("Someone else has just changed this study. Reload the page.", field="sample")
        joining.append(study, [candidate for units in items for candidate in units])
        if study.sample_size == size:
            log.record(actor, log.Action.EDIT, study, f"Sample enlarged to {size:,} {study.kind.sampled_noun}s")

    report = partial(progress, "Enlarging the sample")
    in_short_transactions(study.benchmark_id, drawn, add, most=100, report=report)


def set_route(actor: Actor, study: Study, tag: str, value: str, names: Sequence[str]) -> int:
    """Reserve the items with a tag's value for the named people, or with no names for everyone. Return their number."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    require_storable(tag + value, "The tag")
    with lock_study(study):
        study.refresh_from_db()
        enrolled = {name.casefold(): pk for name, pk in study.enrolments.values_list("person__name", "person")}
        if strangers := [name for name in names if tidy(name).casefold() not in enrolled]:
            raise Refusal(f"{strangers[0]!r} is not in this study. Invite them first.")
        items = Tag.objects.filter(item__units__study=study, name=tag, value=value).values("item").distinct().count()
        if names and not items:
            raise Refusal(f"No item in this study has the tag {tag} with the value {value!r}.")
        study.routes = [route for route in study.routes if (route["tag"], route["value"]) != (tag, value)]
        if names:
            people = sorted({enrolled[tidy(name).casefold()] for name in names})
            study.routes.append({"tag": tag, "value": value, "people": people})
        study.save(update_fields=["routes"])
        log.record(actor, log.Action.EDIT, study, setting_history.in_words("routes", len(study.routes)))
        for seat in Seat.objects.filter(assignment__in=study.enrolments.values("ahead")).select_related("assignment"):
            seating.give_back(study, seat)
        rewind(study.enrolments.all())
    return items


def routes_of(study: Study) -> list[tuple[str, str, list[str]]]:
    names = dict(study.enrolments.values_list("person", "person__name"))
    return [(route["tag"], route["value"], sorted(names[pk] for pk in route["people"])) for route in study.routes]


def _in_words(study: Study) -> list[str]:
    version = study.instructions.count()
    wanted = setting_history.in_words("answers_wanted", study.answers_wanted)
    return [f"State: {study.state}", wanted, f"Instructions: version {version}"]


def free_name(name: str) -> str:
    return unused_name(name, set(Study.objects.values_list("name", flat=True)))


def _require_possible_answers(answers: int) -> None:
    if not 1 <= answers <= MAX_ANSWERS:
        raise Refusal(f"Answers per item must be from 1 to {MAX_ANSWERS}.", field="answers")


def _set_state(study: Study, state: str) -> None:
    if state not in Study.State.values:
        raise Refusal(f"A study is {', '.join(Study.State.values)}, not {state!r}.")
    study.save_with(state=state)
    if state == Study.State.CLOSED:
        for enrolment in study.enrolments.all():
            seating.give_back_all(enrolment)


def _set_instructions(actor: Actor, study: Study, benchmark_id: int, markdown: str) -> None:
    markdown = require_storable(markdown, "The text", "instructions").replace("\r\n", "\n").strip()
    if len(markdown) > MAX_INSTRUCTIONS_LENGTH:
        raise Refusal(f"Instructions can have at most {MAX_INSTRUCTIONS_LENGTH:,} characters.", field="instructions")
    setting_history.set_text(study.instructions, markdown, actor.signature(benchmark_id))
