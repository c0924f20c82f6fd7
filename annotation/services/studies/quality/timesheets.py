"""Active time for each person, for paying them. It is read from the server's clock, so a browser cannot inflate it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import numpy as np
from django.db.models import Case, Q, QuerySet, Sum, When

from annotation.domain.errors import Refusal
from annotation.files.tables import inert_csv
from annotation.models import Answer, Assignment, Enrolment, HeadphoneAttempt, Purpose, Revision, Role, Study
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.columns import among, columns_of
from annotation.services.studies.quality.standing import platform_id_of, state_of
from annotation.services.studies.seats.counting import given_in
from annotation.services.studies.workflows import workflow_of
from annotation.stats.arrays import Floats, Ints, places_in, renumbered, rows_by

IDLE_MINUTES, MAX_IDLE_MINUTES = 5, 120
_CHECK = "check"
PARTS = {"work": Purpose.RESULTS.value, "gold": Purpose.GOLD.value, "practice": Purpose.PRACTICE.value, _CHECK: _CHECK}
_HEADINGS = ["name", "participant_id", "state", "answered", "skipped", "gold_items", "practice_items"]
_HEADINGS += [f"{part}_minutes" for part in (*PARTS, "active", "idle")]


@dataclass
class Timesheet:
    enrolment: Enrolment
    items: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys([*PARTS.values(), "idle"], 0.0))

    def add(self, part: str, seconds: Floats | float, most: Floats | float) -> None:
        self.seconds[part] += float(np.clip(seconds, 0, most).sum())
        self.seconds["idle"] += float(np.maximum(seconds - most, 0).sum())

    def to_json(self) -> dict[str, Any]:
        person, active = self.enrolment.person, [self.seconds[part] for part in PARTS.values()]
        counts = (self.items[name] for name in ("answered", "skipped", Purpose.GOLD, Purpose.PRACTICE))
        minutes = (round(seconds / 60, 2) for seconds in (*active, sum(active), self.seconds["idle"]))
        cells = [person.name, platform_id_of(person), state_of(self.enrolment), *counts, *minutes]
        return dict(zip(_HEADINGS, cells, strict=True))


def timesheets(actor: Actor, study: Study, idle_minutes: int = IDLE_MINUTES) -> list[dict[str, Any]]:
    """Return each person's active time.

    Each answer earns the time since its item appeared, or since the answer before it if that was later. That is at most
    `idle_minutes` more than the length of the item's clips. Uncounted answers took time too.
    """
    require_role(actor, study.benchmark_id, Role.OWNER)
    if not 1 <= idle_minutes <= MAX_IDLE_MINUTES:
        raise Refusal(f"The idle limit must be from 1 to {MAX_IDLE_MINUTES} minutes.", field="idle")
    enrolments = study.enrolments.select_related("person__participant", "study__safeguards").order_by("person__name")
    sheets, most = {enrolment.pk: Timesheet(enrolment) for enrolment in enrolments}, 60 * idle_minutes
    _add_answers(study, sheets, most)
    queue = workflow_of(study.kind).task_queue
    for task in (each for each in queue.timings(study) if each.enrolment in sheets) if queue else ():
        sheets[task.enrolment].add(task.purpose, task.seconds, most + task.clip_seconds)
        outcome = "answered" if task.is_answered else "skipped"
        sheets[task.enrolment].items[outcome if task.purpose == Purpose.RESULTS else task.purpose] += 1
    for attempt in HeadphoneAttempt.objects.filter(enrolment__study=study):
        if attempt.finished_at and attempt.enrolment_id in sheets:
            sheets[attempt.enrolment_id].add(_CHECK, (attempt.finished_at - attempt.created_at).total_seconds(), most)
    return [sheet.to_json() for sheet in sheets.values()]


def _timings(study: Study) -> list[Any]:
    """Read each answer's id, enrolment, revision, times sent and shown, Purpose index, is-answered and is-last."""

    def read(rows: QuerySet[Any], answer: str, assignment: str) -> list[Any]:
        purposes = (When(**{f"{assignment}purpose": each}, then=n) for n, each in enumerate(Purpose.values))
        columns = columns_of(
            rows,
            *((f"{answer}{name}", int) for name in ("id", "enrolment", "revision")),
            (f"{answer}created_at", datetime),
            (f"{assignment}shown_at", datetime),
            (Case(*purposes), int),
            (Q(**{f"{answer}outcome": Answer.Outcome.ANSWERED}), bool),
        )
        return [*columns, np.full(len(columns[0]), not assignment)]

    [every] = columns_of(given_in(study), ("pk", int))
    # Finding an assignment's last answer is quick. The reverse is slow, since assignments have random ids.
    last = read(Assignment.every.filter(unit__study=study, answer__isnull=False), "answer__", "")
    earlier = read(Answer.objects.filter(pk__in=among(every[~np.isin(every, last[0])].tolist())), "", "assignment__")
    return list(map(np.concatenate, zip(last, earlier, strict=True)))


def _add_answers(study: Study, sheets: dict[int, Timesheet], idle_seconds: int) -> None:
    answer, enrolment, revision, at, shown_at, purpose, is_answered, is_last = _timings(study)
    rows = {pk: own[np.argsort(answer[own])] for pk, own in rows_by(enrolment).items() if pk in sheets}
    seconds = np.zeros(len(answer))
    for own in rows.values():
        seconds[own] = (at[own] - np.maximum(shown_at[own], np.append(shown_at[own[0]], at[own[:-1]]))) / 1e6
    most, is_long = np.full(len(answer), float(idle_seconds)), seconds > idle_seconds
    most[is_long] += _clip_seconds(revision[is_long])
    for pk, own in rows.items():
        for code, part in enumerate(Purpose.values):
            theirs = own[purpose[own] == code]
            if not len(theirs):
                continue
            sheets[pk].add(part, seconds[theirs], most[theirs])
            items, answered = int(is_last[theirs].sum()), int((is_last[theirs] & is_answered[theirs]).sum())
            sheets[pk].items.update(
                {"answered": answered, "skipped": items - answered} if part == Purpose.RESULTS else {part: items}
            )


def _clip_seconds(revisions: Ints) -> Floats:
    wanted = Revision.objects.filter(pk__in=among(renumbered(revisions)[0].tolist())).values("pk")
    ids, seconds = columns_of(wanted.annotate(seconds=Sum("assets__duration")), ("pk", int), ("seconds", float))
    lengths: Floats = np.nan_to_num(seconds)[places_in(ids, revisions)]
    return lengths


def as_csv(rows: Sequence[dict[str, Any]]) -> bytes:
    # The mark makes Excel read names as UTF-8.
    return inert_csv([_HEADINGS, *(row.values() for row in rows)]).encode("utf-8-sig")


def bonus_lines(rows: Sequence[dict[str, Any]], rate: str, paid: str = "") -> list[str]:
    """Return Prolific's `id,amount` line for each participant who earned more than `paid`, at an hourly rate."""
    hourly, reward = _money(rate, "rate"), _money(paid or "0", "paid")
    earned = {row["participant_id"]: hourly * Decimal(str(row["active_minutes"])) / 60 - reward for row in rows}
    amounts = {name: amount.quantize(Decimal("0.01"), ROUND_HALF_UP) for name, amount in earned.items()}
    return [f"{name},{amount}" for name, amount in amounts.items() if name and amount > 0]


def _money(text: str, field: str) -> Decimal:
    if not re.fullmatch(r"[0-9]{1,6}(?:[.,][0-9]{1,2})?", text.strip()):
        raise Refusal(f"'{field}' must be an amount without a currency, such as 9 or 10.50.", field=field)
    return Decimal(text.strip().replace(",", "."))
