"""A study in which two simulated annotators do not do the work, so that the demo has flags to act on."""

from collections.abc import Mapping
from random import Random

from annotation.domain.option_order import ties_of
from annotation.models import Assignment, Benchmark, Person, Role, Study
from annotation.services.accounts.access import COMMAND, Actor
from annotation.services.demo.questions import DemoQuestion
from annotation.services.studies import answering, people
from annotation.services.studies.planning import studies
from annotation.services.studies.seats.submissions import Submission
from annotation.services.studies.selection import StudyScope

_ITEMS = 17
_SKILLS = {"Simulated 4": 0.95, "Simulated 5": 0.9, "Simulated guesser": 0.0, "Simulated clicker": None}
"""Each annotator's chance of knowing the answer. With None, they always take the first option."""


def add_study_with_clickers(benchmark: Benchmark, questions: Mapping[str, DemoQuestion]) -> None:
    """Add the study and simulate its answers. It shows fewer options, so it only measures and disputes no key."""
    name, settings = studies.free_name("demo-three-options"), {"options": "3", "listen": "none"}
    plan = studies.StudyPlan(name, answers=len(_SKILLS), scope=StudyScope(sample=_ITEMS), settings=settings)
    study = studies.create_study(COMMAND, benchmark, plan)
    for name, skill in _SKILLS.items():
        [(person, _)] = people.invite(COMMAND, benchmark, [name], Role.ANNOTATOR, study)
        Person.objects.filter(pk=person.pk).update(is_simulated=True)
        _simulate(study, person, questions, skill)
        people.revoke_links(COMMAND, benchmark, person.pk)


def _simulate(study: Study, person: Person, questions: Mapping[str, DemoQuestion], skill: float | None) -> None:
    actor, random, orders = Actor(people=(person,)), Random(person.name), Random(f"{person.name} orders")
    reply = answering.next_seat(actor, study.name)
    while reply["seat"]:
        assignment = Assignment.objects.select_related("unit__item", "revision").get(pk=reply["seat"])
        question = questions[assignment.unit.item.source_id]
        # A seeded shuffle, so that every demo has the same flags.
        item, content = assignment.unit.item, assignment.revision.content
        ties = ties_of(content, item.language)
        assignment.order = study.kind.order_options(item.instance, content, ties, study.protocol, orders)
        assignment.save(update_fields=["order"])
        texts = [question.options[int(option_id[1:])] for option_id in assignment.order]
        choice = 0 if skill is None else texts.index(random.choice(sorted(texts)))
        if skill and random.random() < skill and question.truth in texts:
            choice = texts.index(question.truth)
        listening = [{"heard": 0.1 if skill is None else 1, "plays": 1}] * len(question.clips + question.option_clips)
        seconds = random.uniform(0.8, 1.6) if skill is None else random.uniform(5, 12)
        reply = answering.submit(
            actor, assignment.pk, Submission({"choice": choice}, listening=listening, seconds=seconds)
        )
