"""Seeded runs that mix answers, edits, versions, decisions, exclusions and changes of N.

The test keeps its own account of what each item says and of what everyone said about it, and after each step holds the
product to it. STATE_MACHINE_SEEDS=200 tries more runs.
"""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import pytest
from django.db.models import Count

from annotation.domain.edits import Edit
from annotation.domain.errors import Refusal
from annotation.models import Answer, Benchmark, Item, Person, Seat, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.imports import version_conflicts
from annotation.services.items import decisions, editing
from annotation.services.studies.planning.studies import change_study
from annotation.services.studies.quality import exclusion
from tests.site.helpers.driving import Annotator, add_study, command, expire_leases, item, number_of, question
from tests.support.files import mmau_record, write_benchmark

STEPS, ITEMS = 120, 3
WORDS = ("right", "wrong", "odd", "silly")
BASELINE, REVIEW = "s", "r"


class Form(NamedTuple):
    """What an item says: how its question ends, and the first word of its key."""

    wording: str = "?"
    key: str = WORDS[0]


@dataclass
class Sitting:
    """One person's work on one item, as it was shown to them."""

    worker: "Worker"
    seat: dict
    number: int
    shown: Form
    said: list = field(default_factory=list)
    """Each answer in turn: a word, "accept", "reject" or a proposed form."""
    binding: list = field(default_factory=list)
    """The answers that may count: the last, and the one before it if the last came too late."""
    said_at: int = 0


class Worker(Annotator):
    def __init__(self, name, study):
        super().__init__(name, study)
        self.pk, self.is_excluded, self.reply, self.last = Person.objects.get(name=name).pk, False, None, None


class Machine:
    def __init__(self, seed, folder):
        self.random, self.folder, self.trace = Random(seed), folder, []
        self.file = dict.fromkeys(range(ITEMS), Form())
        self.in_last_file, self.forms, self.conflicts = dict(self.file), dict(self.file), set()
        self.decided, self.decided_at, self.dropped = defaultdict(set), Counter(), set()
        self.workers, self.sittings, self.closed = [], {}, set()
        self.wanted = {BASELINE: 2, REVIEW: 2}
        self.least, self.statuses_seen = dict(self.wanted), set()
        write_benchmark(folder, ITEMS + 1)
        self.import_file()
        add_study(BASELINE, 2)
        add_study(REVIEW, 2, "--kind=item-review")

    def run(self):
        weights = {
            self.answer: 30,
            self.look: 4,
            self.change_mind: 3,
            self.hire: 1,
            self.edit: 4,
            self.new_version: 1,
            self.settle_conflicts: 1,
            self.decide: 3,
            self.exclude_or_reinstate: 2,
            self.change_n: 3,
            self.close_or_reopen: 1,
            expire_leases: 1,
        }
        for study in (BASELINE, BASELINE, REVIEW, REVIEW):
            self.hire(study)
        for step in self.random.choices(list(weights), list(weights.values()), k=STEPS):
            self.trace.append(step.__name__)
            step()
            self.check()

    def note(self, *facts):
        self.trace[-1:] = [" ".join(map(str, [*self.trace[-1:], *facts]))]

    # What people do.

    def hire(self, study=None):
        self.workers.append(Worker(f"p{len(self.workers)}", study or self.random.choice([BASELINE, REVIEW])))
        self.receive(self.workers[-1], self.workers[-1].next())

    def look(self):
        self.receive(worker := self.random.choice(self.workers), worker.next())

    def receive(self, worker, reply):
        worker.reply = reply
        if reply["seat"] and reply["seat"] not in self.sittings:
            number = number_of(reply)
            assert question(reply) == f"Question {number}{self.forms[number].wording}"
            assert number in self.file.keys() - self.dropped
            self.sittings[reply["seat"]] = Sitting(worker, reply, number, self.forms[number])

    def answer(self):
        """Someone answers what they have on screen, which may be out of date. If nobody has anything, one is hired."""
        if not (busy := self.busy()):
            self.hire()
        for worker in self.random.sample(busy, 1) if busy else self.busy():
            self.send(self.sittings[worker.reply["seat"]], worker.reply)

    def busy(self):
        return [worker for worker in self.workers if worker.reply["seat"]]

    def change_mind(self):
        if (worker := self.random.choice(self.workers)).last:
            self.send(worker.last, worker.last.seat, revise=True)

    def send(self, sitting, seat, **body):
        worker, shown = sitting.worker, sitting.shown
        if worker.study == BASELINE:
            said = self.random.choice([shown.key] * 3 + list(WORDS[:2]))
            reply = worker.answer(said, sitting.seat, **body)
        else:
            if not sitting.said:
                assert worker.step(seat, choice=WORDS.index(shown.key)).status_code == 200
            said = self.random.choice(["accept"] * 6 + ["reject", "reject", self.other_than(shown)])
            reply = worker.answer(None, sitting.seat, **body, **self.review(sitting.number, said))
        self.note(worker.pk, worker.study, sitting.number, shown, said)
        is_late = worker.study in self.closed or worker.is_excluded
        if sitting.said[-1:] != [said]:
            sitting.said_at = len(self.trace)
        sitting.said.append(said)
        sitting.binding = [*sitting.binding, said] if is_late else [said]
        worker.last = sitting
        self.follow_sole_reviewers()
        self.receive(worker, reply)

    def review(self, number, said):
        if isinstance(said, Form):
            return {
                "verdict": "edit",
                "edit": {"turns": [f"Question {number}{said.wording}"], "key": WORDS.index(said.key)},
            }
        return {"verdict": said, "reasons": ["harmful"]}

    # What staff do.

    def other_than(self, form):
        """Return the form with another key, with a new wording, or with one that items have had before."""
        wordings = ["?", "? Listen.", f"? Take {len(self.trace)}.", f"? Try {len(self.trace)}."]
        changes = [form._replace(wording=each) for each in wordings] + [form._replace(key=key) for key in WORDS[:2] * 2]
        return self.random.choice([each for each in changes if each != form])

    def edit_to(self, number, form):
        key = next(option.id for option in item(number).current.content.options if option.text.startswith(form.key))
        return Edit(turns=[f"Question {number}{form.wording}"], key=key)

    def edit(self):
        number = self.random.choice(list(self.file))
        form, target = self.other_than(self.forms[number]), item(number)
        self.note(number, form)
        editing.edit_item(COMMAND, target, target.current.number, self.edit_to(number, form), {}, "Edited")
        self.forms[number] = form

    def import_file(self):
        records = [
            mmau_record(n, question=f"Question {n}{form.wording}", answer=f"{form.key} {n}")
            for n, form in self.file.items()
        ]
        command("import", write_benchmark(self.folder, records, media=False), "--name=b", "--confirm=b")

    def new_version(self):
        numbers = sorted(self.random.sample(range(ITEMS + 1), self.random.choice([ITEMS, ITEMS + 1])))
        self.file = {n: self.in_last_file.get(n, Form()) for n in numbers}
        self.file |= {n: self.other_than(form) for n, form in self.file.items() if self.random.random() < 0.4}
        self.note(self.file)
        self.import_file()
        for number, theirs in self.file.items():
            base = self.in_last_file.get(number, theirs)
            if self.forms.get(number, base) in (base, theirs):
                self.forms[number] = theirs
                self.conflicts.discard(number)
            elif theirs != base:
                self.conflicts.add(number)
        self.in_last_file |= self.file

    def settle_conflicts(self):
        take_file = self.random.random() < 0.5
        listed = {int(each.source_id[-1]) for each, _ in version_conflicts.open_clashes(Benchmark.objects.get())}
        assert listed <= self.conflicts
        version_conflicts.settle_all(COMMAND, Benchmark.objects.get(), take_file=take_file)
        self.forms |= {number: self.file[number] for number in listed if take_file}
        self.conflicts -= listed

    def decide(self):
        number = self.random.choice(list(self.file))
        ruling = "restore" if number in self.dropped else self.random.choice(["keep", "keep", "edit", "edit", "drop"])
        form, target = self.other_than(self.forms[number]) if ruling == "edit" else self.forms[number], item(number)
        request = decisions.DecisionRequest(ruling, "Decided", target.current.number, edit=self.edit_to(number, form))
        try:
            decisions.decide(COMMAND, target, request)
        except Refusal as refusal:
            return self.expect("nothing to decide" in str(refusal), refusal)
        self.note(number, ruling, form)
        if ruling in ("drop", "restore"):
            self.dropped ^= {number}
        else:
            self.forms[number], self.decided_at[number] = form, len(self.trace)
            self.decided[number].add(form)
        return self.follow_sole_reviewers()

    def exclude_or_reinstate(self):
        worker = self.random.choice(
            [each for each in self.workers if each.is_excluded] + self.random.sample(self.workers, 1)
        )
        change = exclusion.reinstate if worker.is_excluded else exclusion.exclude
        change(COMMAND, Study.objects.get(name=worker.study), worker.pk, "By lot")
        worker.is_excluded = not worker.is_excluded
        self.note(worker.pk, worker.is_excluded)
        self.follow_sole_reviewers()

    def change_n(self):
        name, answers = self.random.choice([BASELINE, REVIEW]), self.random.randint(1, 3)
        self.note(name, answers)
        change_study(COMMAND, Study.objects.get(name=name), answers=answers)
        self.wanted[name], self.least[name] = answers, min(self.least[name], answers)
        self.follow_sole_reviewers()

    def close_or_reopen(self):
        name = next(iter(self.closed), None) or self.random.choice([BASELINE, REVIEW])
        self.closed ^= {name}
        self.note(name, self.closed)
        change_study(COMMAND, Study.objects.get(name=name), state="closed" if name in self.closed else "open")
        self.follow_sole_reviewers()

    def follow_sole_reviewers(self):
        """Take over a change that a sole reviewer's edit made, or that was undone with it. Nothing else may differ."""
        for number, (form, _) in stored_items().items() if self.least[REVIEW] == 1 else ():
            if form != self.forms[number]:
                edits = [
                    each for each in self.about(number, REVIEW) if any(isinstance(said, Form) for said in each.said)
                ]
                self.expect(any(form in (each.shown, *each.said) for each in edits), form)
                self.forms[number] = form

    # What must hold.

    def about(self, number, study):
        return [each for each in self.sittings.values() if (each.number, each.worker.study) == (number, study)]

    def is_accepted(self, number, form):
        blind, reviews = (
            [each for each in self.about(number, name) if not each.worker.is_excluded] for name in (BASELINE, REVIEW)
        )
        chose_key = {each.worker for each in blind if each.shown.wording == form.wording and form.key in each.binding}
        approved = {
            each.worker for each in reviews if form in each.binding or (each.shown == form and "accept" in each.binding)
        }
        return (
            form in self.decided[number]
            or 2 * len(chose_key) > self.least[BASELINE]
            or len(approved) >= self.least[REVIEW]
        )

    def is_rejected(self, number, form):
        return any(
            each.shown == form and each.said[-1:] == ["reject"] and each.said_at > self.decided_at[number]
            for each in self.about(number, REVIEW)
            if not each.worker.is_excluded
        )

    def check(self):
        for number, (form, status) in stored_items().items():
            self.expect(form == self.forms[number], f"item {number} says {form}, not {self.forms[number]}")
            self.statuses_seen.add(status)
            if status == "validated":
                self.expect(number in self.file.keys() - self.dropped, f"item {number} is dropped or removed")
                self.expect(self.is_accepted(number, form), f"nobody accepted item {number} as {form}")
            if self.is_rejected(number, form):
                self.expect(status in ("disputed", "dropped", "removed"), f"item {number} was rejected as {form}")
        units = Seat.objects.values_list("study__name", "unit")
        counts = units.annotate(Count("pk"), Count("answer"), Count("answer__enrolment", distinct=True))
        for study, unit, seats, answers, people in counts:
            self.expect(people == answers <= seats <= self.wanted[study], f"unit {unit} has {seats} seats")
        stored = defaultdict(list)
        for seat, data in Answer.objects.order_by("pk").values_list("assignment", "data"):
            stored[str(seat)].append(data)
        for seat, sitting in self.sittings.items():
            # An answer that only repeats the one before it need not be stored twice.
            sent, kept = changes_in(sitting.said), changes_in([as_said(sitting, data) for data in stored[seat]])
            self.expect(kept == sent, f"{sent} was sent, and {kept} is stored")

    def expect(self, holds, fault):
        assert holds, "\n".join([str(fault), *self.trace])


def stored_items():
    """Return each item's form and status by its number."""
    found = {}
    for each in Item.objects.with_status().select_related("revision"):
        content = each.current.content
        form = Form(content.question.removeprefix("Question ")[1:], content.key_option.text.split()[0])
        found[int(each.source_id[-1])] = form, each.status
    return found


def as_said(sitting, data):
    if sitting.worker.study == BASELINE:
        return sitting.seat["options"][data["choice"]]["text"].split()[0]
    if edit := data["form"].get("edit"):
        return Form(edit["turns"][0].removeprefix("Question ")[1:], WORDS[edit["key"]])
    return data["form"]["verdict"]


def changes_in(values):
    return [value for n, value in enumerate(values) if values[n - 1 : n] != [value]]


@pytest.mark.parametrize("seed", range(int(os.environ.get("STATE_MACHINE_SEEDS", "3"))))
def test_only_accepted_forms_are_validated_no_unit_exceeds_n_and_no_answer_is_lost(seed, tmp_path, exported):
    machine = Machine(seed, tmp_path)
    machine.run()
    validated = {n: machine.forms[n] for n, (_, status) in stored_items().items() if status == "validated"}
    assert {(record["question"], record["answer"]) for record in exported()} == {
        (f"Question {n}{form.wording}", f"{form.key} {n}") for n, form in validated.items()
    }
    assert machine.statuses_seen >= {"validated", "disputed", "not-reviewed"}
