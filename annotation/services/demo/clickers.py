"""A study in which two simulated annotators do not do the work, so that the demo has flags to act on."""

from collections.abc import Mapping
from random import Random

from annotation.domain.option_order import ties_of
from annotation.models import Assignment, Benchmark, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.demo.questions import DemoQuestion
from annotation.services.demo.simulating import Respond, simulate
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
        simulate(study, name, _responder(study, name, questions, skill))


def _responder(study: Study, name: str, questions: Mapping[str, DemoQuestion], skill: float | None) -> Respond:
    random, orders = Random(name), Random(f"{name} orders")

    def respond(assignment: Assignment, _: int) -> Submission:
        question = questions[assignment.unit.item.source_id]
        # A seeded shuffle, so that every demo has the same flags.
        item, content = assignment.unit.item, assignment.revision.content
        ties = ties_of(content, item.language)
        assignment.save_with(order=study.kind.order_options(item.instance, content, ties, study.protocol, orders))
        texts = [question.options[int(option_id[1:])] for option_id in assignment.order]
        choice = 0 if skill is None else texts.index(random.choice(sorted(texts)))
        if skill and random.random() < skill and question.truth in texts:
            choice = texts.index(question.truth)
        listening = [{"heard": 0.1 if skill is None else 1, "plays": 1}] * len(question.clips + question.option_clips)
        seconds = random.uniform(0.8, 1.6) if skill is None else random.uniform(5, 12)
        return Submission({"choice": choice}, listening=listening, seconds=seconds)

    return respond
