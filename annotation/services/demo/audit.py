"""An audit of the lenient judge, under way."""

from annotation.domain.outputs import Mark
from annotation.domain.replies.scorers import TOLERANT
from annotation.kinds.judge_audit import KIND
from annotation.models import Output, Role, Run, Seat, Study
from annotation.services.accounts.access import COMMAND, Actor
from annotation.services.demo.runs import LENIENT
from annotation.services.items.selecting import by_ids
from annotation.services.studies import answering, people
from annotation.services.studies.planning import studies
from annotation.services.studies.seats.submissions import Submission
from annotation.services.studies.selection import StudyScope
from annotation.stats.audit_sample import FAILED, PASSED

_SAMPLE = 24
_OUTPUTS_LEFT_FOR_THE_VISITOR = 8


def open_audit(run: Run, visitor: str) -> Study:
    """Open the demo's audit. An auditor sees keys, so it avoids every item that a baseline still has to ask."""
    benchmark = run.benchmark
    to_ask = Seat.objects.filter(study__benchmark=benchmark, study__kind_name="baseline", state=Seat.State.FREE)
    items = benchmark.items.exclude(group_number__in=to_ask.values("unit__item__group_number"))
    scope = StudyScope(_SAMPLE, selection=by_ids(items), runs=[run.name], judge=LENIENT)
    plan = studies.StudyPlan(studies.free_name("demo-audit"), KIND.name, 2, scope, settings={"target": "0.8"})
    study = studies.create_study(COMMAND, benchmark, plan)
    for name, turns in (("Simulated 1", _SAMPLE), ("Simulated 2", _SAMPLE - _OUTPUTS_LEFT_FOR_THE_VISITOR)):
        [(person, _)] = people.invite(COMMAND, benchmark, [name], Role.ANNOTATOR, study)
        _simulate(study, Actor(people=(person,)), turns)
        people.revoke_links(COMMAND, benchmark, person.pk)
    people.invite(COMMAND, benchmark, [visitor], Role.ANNOTATOR, study)
    return study


def _simulate(study: Study, actor: Actor, turns: int) -> None:
    """Simulate an auditor who reads a reply as the tolerant reader does, and so passes no hedge."""
    reply = answering.next_seat(actor, study.name)
    for turn in range(turns):
        is_right = Output.objects.get(units__assignments=reply["seat"]).marks[TOLERANT] == Mark.RIGHT
        submission = Submission({"verdict": PASSED if is_right else FAILED}, seconds=4 + turn % 4)
        reply = answering.submit(actor, reply["seat"], submission)
