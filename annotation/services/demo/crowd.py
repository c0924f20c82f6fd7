"""A study that is ready for a crowd, with three simulated participants whom its safeguards kept out of the figures."""

from annotation.media.headphone_check import right_answer
from annotation.models import Assignment, Benchmark, HeadphoneAttempt, Person, Purpose, Study
from annotation.services.accounts.access import COMMAND, Actor
from annotation.services.demo.simulating import answer
from annotation.services.studies.planning import studies
from annotation.services.studies.quality import crowds, exclusion, onboarding, practice_and_gold, safeguards
from annotation.services.studies.seats.submissions import Submission
from annotation.services.studies.selection import StudyScope

CONSENT = """\
This is a demonstration, and no research is done with what you say.

- You will hear short clips and answer a question about each.
- Your answers, their timing and your participant id are stored.
- You can stop at any time.
"""


def open_crowd_study(benchmark: Benchmark) -> None:
    plan = studies.StudyPlan(studies.free_name("demo-crowd"), scope=StudyScope(sample=10))
    study = studies.create_study(COMMAND, benchmark, plan)
    rules = {"headphone_attempts": 1, "pass_mark": 50, "gold_every": 3, "gold_threshold": 60, "gold_minimum": 2}
    safeguards.configure(COMMAND, study, rules | {"cap": 8}, CONSENT)
    practice_and_gold.add(COMMAND, study, Purpose.PRACTICE, draw=2)
    practice_and_gold.add(COMMAND, study, Purpose.GOLD, draw=3)
    _, secret = crowds.set_link(COMMAND, study, screened_out_code="SCREENED", is_prolific=False)
    assert secret is not None
    _simulate(study, secret, "simulated-loudspeaker", has_headphones=False)
    _simulate(study, secret, "simulated-novice", passes_practice=False)
    careless = _simulate(study, secret, "simulated-careless")
    exclusion.exclude(COMMAND, study, careless.pk, "(Simulated) Wrong on every gold item")
    # Nobody has this secret. The owner's page makes a new one.
    crowds.revoke(COMMAND, study)


def _simulate(
    study: Study, secret: str, name: str, has_headphones: bool = True, passes_practice: bool = True
) -> Person:
    person, _ = crowds.enter(Actor(), secret, crowds.CrowdArrival(name, ticket=""))
    actor = Actor(people=(person,))
    onboarding.reply_to_consent(actor, study.name, 1, is_given=True)
    onboarding.open_check(actor, study.name)
    attempt = HeadphoneAttempt.objects.get(enrolment__person=person)
    replies = [str(right if has_headphones else int(right == 0)) for right in map(right_answer, attempt.trials)]
    onboarding.finish_check(actor, study.name, str(attempt.pk), replies)

    def respond(assignment: Assignment, _: int) -> Submission:
        is_right = passes_practice and assignment.purpose == Purpose.PRACTICE
        choice = (assignment.order.index(assignment.revision.content.key) + (not is_right)) % len(assignment.order)
        listening = [{"heard": 1, "plays": 1}] * len(list(assignment.revision.content.all_media()))
        return Submission({"choice": choice}, listening=listening)

    answer(study, person, respond)
    return person
