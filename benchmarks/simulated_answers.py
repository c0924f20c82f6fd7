"""Fill a baseline study with seeded, simulated answers, leaving the rows that the answer route would."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from random import Random
from typing import Any, NamedTuple
from uuid import uuid4

from django.core.management.color import no_style
from django.db import connection
from django.db.models import Exists, Max, Min, Model, OuterRef
from django.utils import timezone

from annotation.domain.errors import Refusal
from annotation.domain.facets import QUESTION
from annotation.domain.item import Content, wording_of
from annotation.domain.option_order import FREE
from annotation.kinds.answers import Response
from annotation.kinds.base import View
from annotation.kinds.baseline import Baseline
from annotation.models import (
    Acceptance,
    Answer,
    Assignment,
    Dispute,
    Enrolment,
    Person,
    Role,
    Seat,
    Seen,
    Study,
    Translation,
    Unit,
)
from annotation.services.accounts.access import COMMAND
from annotation.services.db.batches import batches
from annotation.services.db.locks import lock_benchmark
from annotation.services.items import instances
from annotation.services.studies.people import invite

VETERANS_ANSWERS = 10_000
_SECONDS_AN_ANSWER = 12
_END_OF_LINE = 2**31 - 1

Row = dict[str, Any]


@dataclass
class _Annotator:
    enrolment: Enrolment
    skill: float


class _Listening(NamedTuple):
    on_assignment: str
    on_answer: str
    heard: Sequence[float]


def fill(study: Study, people: int, leave: int = 0, veteran: str = "", seed: int = 1) -> int:
    """Answer every unit that nobody has begun, except the last `leave`. Return the number of answers."""
    if study.kind_name != Baseline.name or study.settings["turns"] != "together":
        raise Refusal(f"{study.name} is not a baseline that shows all turns at once.")
    with lock_benchmark(study.benchmark_id):
        begun = Exists(Assignment.objects.filter(unit=OuterRef("pk")))
        units = study.units.filter(~begun, is_askable=True).order_by("position")
        queue = list(units.values_list("pk", "item__group_number"))
        queue = queue[: max(len(queue) - leave, 0)]
        filler = _Filler(study, Random(seed), len(queue) * study.answers_wanted)
        filler.staff(people, veteran, Counter(group for _, group in queue))
        for batch in batches(pk for pk, _ in queue):
            filler.answer(list(Unit.every.filter(pk__in=batch).select_related("item__revision").order_by("position")))
        filler.finish()
    return filler.answers


class _Filler:
    def __init__(self, study: Study, random: Random, answers: int) -> None:
        self.study, self.random, self.answers = study, random, answers
        self.kind, self.protocol = study.kind, study.protocol
        self.instructions = study.instructions.latest("version").pk
        self.last_answer = Answer.objects.aggregate(last=Max("pk", default=0))["last"]
        self.rows: dict[type[Model], list[Row]] = defaultdict(list)
        self.directions: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
        aligned = study.benchmark.items.filter(is_removed=False, misalignment="").exclude(direction="")
        columns = [f"revision__{name}" for name in ("question_hash", "number", "option_count", "key_position")]
        for row in aligned.order_by("position").values_list("group_number", "pk", *columns):
            self.directions[row[0]].append(row[1:])

    def staff(self, people: int, veteran: str, units_by_group: Counter[int]) -> None:
        """Create the annotators, and draw each group's people at once, since nobody may see two members of a group."""
        study, wanted = self.study, self.study.answers_wanted
        if people < (needed := wanted * max(units_by_group.values(), default=1)):
            raise Refusal(f"The largest group has {needed} seats, so it takes {needed} people.")
        first = study.benchmark.people.count() + 1
        names = [veteran] * bool(veteran) + [f"simulated {n}" for n in range(first, first + people - bool(veteran))]
        invited = invite(COMMAND, study.benchmark, names, Role.ANNOTATOR, study, dict.fromkeys(study.languages))
        Person.objects.filter(pk__in=[person.pk for person, _ in invited]).update(is_simulated=True)
        enrolments = {each.person_id: each for each in study.enrolments.all()}
        self.everyone = [_Annotator(enrolments[person.pk], self.random.uniform(0.6, 0.95)) for person, _ in invited]
        met = set(Seen.objects.filter(person=invited[0][0]).values_list("group_number", flat=True))
        self.takers: dict[int, list[_Annotator]] = {}
        owed, others = VETERANS_ANSWERS * bool(veteran), self.everyone[1:]
        for group, units in units_by_group.items():
            if group in met:
                self.takers[group] = self.random.sample(others, units * wanted)
            elif owed:
                self.takers[group] = [*self.random.sample(others, units * wanted - 1), self.everyone[0]]
                owed -= 1
            else:
                self.takers[group] = self.random.sample(self.everyone, units * wanted)
        self.tick = timedelta(seconds=_SECONDS_AN_ANSWER / people)
        self.clock = timezone.now() - self.tick * self.answers

    def answer(self, units: Sequence[Unit]) -> None:
        seats = Seat.objects.filter(unit__in=units)
        free = defaultdict(list)
        for seat in seats.order_by("number").values():
            free[seat["unit_id"]].append(seat)
        present = Translation.objects.present().filter(item__in=[unit.item_id for unit in units if unit.is_translated])
        translations = {(each.item_id, each.language): each for each in present}
        for unit in units:
            translation = translations[unit.item_id, unit.language] if unit.is_translated else None
            self._judge(unit, list(self._responses(unit, translation, free[unit.pk])))
        seats.delete()
        for model, rows in self.rows.items():
            _insert(model, rows)
        self.rows.clear()

    def finish(self) -> None:
        first_free = self.study.seats.filter(state=Seat.State.FREE).aggregate(first=Min("position"))["first"]
        for annotator in self.everyone:
            annotator.enrolment.passed_position = first_free - 1 if first_free else _END_OF_LINE
            annotator.enrolment.save()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), [Answer]):
                cursor.execute(statement)

    def _responses(self, unit: Unit, translation: Translation | None, seats: Sequence[Any]) -> Iterator[Response]:
        item, shown, random = unit.item, unit.item.current, self.random
        content = self.kind.as_shown(shown.content, translation.texts if translation else None)
        has_changed = (
            unit.initial_revision_id != shown.pk and unit.initial_revision.question_hash != shown.question_hash
        )
        wording, opening = wording_of(content), unit.initial_revision.content if has_changed else None
        versions = {"revision_id": shown.pk, "translation_id": translation.pk if translation else None}
        is_hard, listening = random.random() < 0.03, self._listening(content)
        seen = {"group_number": item.group_number, "item_id": item.pk, "language": unit.language}
        seen["variant"] = self.kind.variant(self.protocol)
        seen["form"] = Seen.form_of(shown, translation)
        for seat in seats:
            annotator = self.takers[item.group_number].pop()
            person = annotator.enrolment.person_id
            order = self.kind.order_options(item.instance, shown.content, FREE, self.protocol, random)
            knows = content.key in order and not is_hard and random.random() < annotator.skill
            choice = order.index(content.key or "") if knows else random.randrange(len(order))
            data = {"choice": choice, "option": order[choice]}
            response = Response(unit.pk, item.group_number, person, content, order, wording, data, opening=opening)
            self._store(annotator.enrolment, seat, response, versions, listening)
            self.rows[Seen].append(seen | {"person_id": person})
            yield response

    def _listening(self, content: Content) -> _Listening:
        """Return the listening record of someone who heard every clip in full, once."""
        screen = self.kind.screen(View(content, [option.id for option in content.options], self.protocol))
        heard = {slot: {"heard": 1.0, "plays": 1} for slot, media in enumerate(screen.media) if not media.is_image}
        return _Listening(json.dumps(heard), json.dumps(list(heard.values())), [1.0] * len(heard))

    def _store(self, enrolment: Enrolment, seat: Row, response: Response, versions: Row, listening: _Listening) -> None:
        self.last_answer += 1
        self.clock += self.tick
        enrolment.previous_id = uuid4()
        assignment, seconds = enrolment.previous_id.hex, round(self.random.lognormvariate(2.2, 0.4), 2)
        both = versions | {"enrolment_id": enrolment.pk, "seconds": seconds}
        self.rows[Assignment].append(
            both
            | {"id": assignment, "unit_id": response.unit, "order": json.dumps(response.order)}
            | {"instructions_id": self.instructions, "listening": listening.on_assignment}
            | {"answer_id": self.last_answer, "shown_at": self._ago(seconds)}
        )
        self.rows[Answer].append(
            both
            | {"id": self.last_answer, "assignment_id": assignment, "sequence": 0, "outcome": "answered"}
            | {"data": json.dumps(response.data), "listening": listening.on_answer, "created_at": self._ago(0)}
            | self.kind.answer_summary(response).columns(response.wording, seconds, listening.heard)
        )
        self.rows[Seat].append(seat | {"state": "answered", "assignment_id": assignment, "answer_id": self.last_answer})

    def _ago(self, seconds: float) -> str:
        """Return the time `seconds` before the simulated clock, in UTC, which is the zone of Django's connections."""
        return str((self.clock - timedelta(seconds=seconds)).replace(tzinfo=None))

    def _judge(self, unit: Unit, responses: Sequence[Response]) -> None:
        item, shown = unit.item, unit.item.current
        if unit.is_translated or not self.kind.can_accept(shown.content, self.protocol):
            return
        if reason := self.kind.objection(responses):
            dispute = {"item_id": item.pk, "unit_id": unit.pk, "reason": reason, "created_at": self._ago(0)}
            self.rows[Dispute].append(dispute)
            return
        members = self.directions[item.group_number] if item.direction and not item.misalignment else []
        if any(number > 1 for _, _, number, *_ in members):
            instances.accept(item, QUESTION, shown.question_hash, unit, unit=unit)
            return
        shape = [shown.option_count, shown.key_position]
        covered = {item.pk: shown.question_hash} | {pk: covers for pk, covers, _, *own in members if own == shape}
        self.rows[Acceptance] += [{"item_id": pk, "covers": each, "unit_id": unit.pk} for pk, each in covered.items()]


def _insert(model: type[Model], rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows in bulk. Values must be as the database takes them, and missing columns get their defaults."""
    rest = [field for field in model._meta.concrete_fields if field.attname not in rows[0] and not field.primary_key]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in rest]
    names = [*rows[0], *(field.attname for field in rest)]
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, names))})"
    values = ([*row.values(), *defaults] for row in rows)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})", list(values))
            return
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for each in values:
                copy.write_row(each)
