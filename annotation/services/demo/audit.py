"""An audit of the lenient judge, under way."""

from annotation.domain.outputs import Mark
from annotation.domain.replies.scorers import TOLERANT
from annotation.kinds.judge_audit import KIND
from annotation.models import Assignment, Output, Role, Run, Seat, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.demo.runs import LENIENT
from annotation.services.demo.simulating import simulate
from annotation.services.items.selecting import by_ids
from annotation.services.studies import people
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
        simulate(study, name, _respond, turns)
    people.invite(COMMAND, benchmark, [visitor], Role.ANNOTATOR, study)
    return study


def _respond(assignment: Assignment, turn: int) -> Submission:
    """Read a reply as the tolerant reader does, and so pass no hedge."""
    is_right = Output.objects.get(units=assignment.unit).marks[TOLERANT] == Mark.RIGHT
    return Submission({"verdict": PASSED if is_right else FAILED}, seconds=4 + turn % 4)
